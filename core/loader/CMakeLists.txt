target_sources(lazyplug PRIVATE cpu.cpp elf.cpp library.cpp)
