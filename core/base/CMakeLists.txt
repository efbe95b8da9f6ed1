target_sources(lazyplug PRIVATE file.cpp text.cpp)
