# The runtime is compiled for each program that `speedup` is given. plugcheck carries its text.
file(GLOB runtime_files CONFIGURE_DEPENDS runtime/*)
foreach(name load.c stubs.h trampoline.c)
  list(APPEND runtime_files "${PROJECT_SOURCE_DIR}/core/lazylink/elf/${name}")
endforeach()
set(table "")
foreach(path IN LISTS runtime_files)
  file(READ "${path}" text)
  get_filename_component(name "${path}" NAME)
  string(APPEND table "{\"${name}\", R\"source(${text})source\"},\n")
endforeach()
file(CONFIGURE OUTPUT runtime_files.inc CONTENT "@table@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_files})

plugcheck_add_library(native_speedup
  SOURCES constructors.cpp obstacles.cpp plan.cpp run.cpp speedup.cpp stub_library.cpp use.cpp workshop.cpp
  LINK plugcheck_native)

# Only so that editors and clang-tidy find the headers of these two.
add_library(plugcheck_runtime OBJECT EXCLUDE_FROM_ALL runtime/intercept.c runtime/redirect.c)
target_include_directories(plugcheck_runtime PRIVATE "${PROJECT_SOURCE_DIR}/core/lazylink/elf")
