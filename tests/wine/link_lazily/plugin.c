// It marks no export, so the linker chooses them.
#include <lazyplug/lazy_link.h>

int Twice(int n);

int Answer(void) { return lazyplug_try_load("base") ? Twice(21) : -1; }
