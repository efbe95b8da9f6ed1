lazyplug_add_unit(platform mutex.cpp linux/child.cpp linux/cpu.cpp linux/elf.cpp linux/file.cpp linux/library.cpp linux/memory.cpp
  linux/process.cpp linux/threads.cpp)
