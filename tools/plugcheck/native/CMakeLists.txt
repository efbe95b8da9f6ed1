plugcheck_add_library(native
  SOURCES child_process.cpp dynamic_linker.cpp elf_dynamic.cpp linker_search.cpp memory_use.cpp program_file.cpp
          program_subject.cpp shared_library.cpp start_up.cpp system_linker.cpp
  LINK plugcheck_report plugcheck_support)
add_subdirectory(speedup)
