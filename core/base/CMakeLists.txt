lazyplug_add_unit(base file.cpp text.cpp)
