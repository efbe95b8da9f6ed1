set(sources cpu.cpp demangle.cpp file.cpp library_faults.cpp process.cpp)
set(posix posix/child.cpp posix/file.cpp posix/library.cpp posix/mutex.cpp posix/path.cpp posix/process.cpp posix/threads.cpp)
if(WIN32)
  list(APPEND sources windows/child.cpp windows/copies.cpp windows/cpu.cpp windows/file.cpp windows/imports.cpp
       windows/job.cpp windows/library.cpp windows/memory.cpp windows/mutex.cpp windows/owner.cpp windows/path.cpp windows/pe.cpp
       windows/process.cpp windows/shared_memory.cpp windows/socket.cpp windows/threads.cpp windows/wide.cpp)
elseif(APPLE)
  list(APPEND sources ${posix} macos/child.cpp macos/cpu.cpp macos/dyld_errors.cpp macos/file.cpp macos/library.cpp
       macos/mach_o.cpp macos/memory.cpp macos/process.cpp macos/threads.cpp)
else()
  list(APPEND sources ${posix} linux/child.cpp linux/cpu.cpp linux/elf.cpp linux/file.cpp linux/library.cpp
       linux/memory.cpp linux/process.cpp linux/threads.cpp)
endif()
lazyplug_add_unit(platform ${sources})
