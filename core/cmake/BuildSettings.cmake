# Settings for the code of this repository. None of them reaches a project that uses lazyplug.

include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree has the shape of an installed one, so programs find the bundled plugins alike in both.
set(LAZYPLUG_PLUGIN_SUBDIR lib/lazyplug/plugins)
set(LAZYPLUG_STAGED_PLUGIN_DIR "${PROJECT_BINARY_DIR}/${LAZYPLUG_PLUGIN_SUBDIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

macro(lazyplug_add_warnings)
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
  # GCC 12 reports overlaps that cannot happen inside std::string (GCC bug 105329).
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Clang reports what libstdc++ 12 itself calls inside std::stable_sort.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  if(LAZYPLUG_WERROR)
    add_compile_options(-Werror)
  endif()
endmacro()

# LAZYPLUG_ORIGIN is, in a run path, the folder of the file that has it.
if(MSVC)
  message(FATAL_ERROR "On Windows, lazyplug itself is built with MinGW. MSVC can build plugins, and hosts that use "
                      "host.h, against the installed result: see docs/reference/systems.md.")
elseif(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A00 NOMINMAX)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wa,-mbig-obj>)
  set(resource "${PROJECT_BINARY_DIR}/program.o")
  execute_process(COMMAND "${CMAKE_RC_COMPILER}" -O coff program.rc "${resource}"
                  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/system" COMMAND_ERROR_IS_FATAL ANY)
  add_link_options(-static "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${resource}>")
elseif(APPLE)
  set(LAZYPLUG_ORIGIN @loader_path)
else()
  set(LAZYPLUG_ORIGIN $ORIGIN)
  add_link_options(LINKER:--as-needed)
endif()

if(LAZYPLUG_SANITIZE)
  add_compile_options(-fsanitize=${LAZYPLUG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAZYPLUG_SANITIZE})
endif()
