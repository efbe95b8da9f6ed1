/* Compiled under each standard that plugin.h promises. */
#include <lazyplug/plugin.h>

LAZYPLUG_ENTRY(header_alone) { return NULL; }
