target_sources(lazyplug PRIVATE cpu.cpp elf.cpp elf_dynamic.cpp library.cpp)
