// Compiled for each library, with definitions from Link.cmake. The linker gathers these from all the
// libraries of one program.
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((used, visibility("hidden"), section("__DATA,__lazyplug_link"))) const char* ID = ITEM;
#ifdef __cplusplus
}
#endif
