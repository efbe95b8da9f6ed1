// Compiled for each library, with definitions from Link.cmake.
#include "record.h"

static const LinkedLazily record = {DLL, ITEM};
#ifdef __cplusplus
extern "C"
#endif
    LAZYPLUG_LISTED(".rdata$lazyplug_m") const LinkedLazily* const ID = &record;
