#include <stdio.h>

int sample_import(void);
__attribute__((weak)) int sample_weak_import(void);

int sample_export(const char* text) { return puts(text) + sample_import() + sample_weak_import(); }
