if(NOT LINUX)
  plugcheck_add_library(native SOURCES refusals.cpp LINK plugcheck_report)
  add_library(plugcheck_native_speedup ALIAS plugcheck_native)
  return()
endif()

plugcheck_add_library(native
  SOURCES dynamic_linker.cpp elf_dynamic.cpp linker_search.cpp program_file.cpp program_subject.cpp shared_library.cpp
          start_up.cpp system_linker.cpp
  LINK plugcheck_report plugcheck_support)
add_subdirectory(speedup)
