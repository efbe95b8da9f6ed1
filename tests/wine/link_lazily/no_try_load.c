int lazyplug_try_load(const char* library) { return library == 0; }
