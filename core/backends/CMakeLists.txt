lazyplug_add_unit(backends classes.cpp descriptor.cpp failure.cpp in_process.cpp interpreted.cpp library_choice.cpp)
