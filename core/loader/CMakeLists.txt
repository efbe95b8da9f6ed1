lazyplug_add_unit(loader cpu.cpp elf.cpp library.cpp)
lazyplug_add_unit(elf_dynamic elf_dynamic.cpp)
