/* For a target that lazyplug_link_lazily() has given libraries. It needs no other part of lazyplug. */
#ifndef LAZYPLUG_LAZY_LINK_H_
#define LAZYPLUG_LAZY_LINK_H_

#ifdef __cplusplus
extern "C" {
#endif

/* Loads a lazily linked library now, and returns 1. Returns 0 if it cannot be loaded, or is not linked lazily
 * into the calling program or shared library. Name it as you did to CMake, such as "CURL::libcurl". */
int lazyplug_try_load(const char* library);

#ifdef __cplusplus
}
#endif

#endif
