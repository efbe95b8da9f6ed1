plugcheck_add_library(binaries
  SOURCES child_process.cpp library_rules.cpp linker_search.cpp load_rules.cpp memory_use.cpp shared_library.cpp
  LINK plugcheck_manifests)
