add_executable(plugcheck cli/commands.cpp)
install(TARGETS plugcheck RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# plugcheck_add_library(NAME SOURCES file... [LINK library...]): a folder of plugcheck, as the static
# library plugcheck_NAME, which tests and fuzzers can link as well.
function(plugcheck_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(plugcheck_${name} STATIC ${arg_SOURCES})
  target_include_directories(plugcheck_${name} PUBLIC "${PROJECT_SOURCE_DIR}/tools")
  target_link_libraries(plugcheck_${name} PUBLIC lazyplug_internals ${arg_LINK})
  target_link_libraries(plugcheck PRIVATE plugcheck_${name})
endfunction()

# The frame.
add_subdirectory(base)
add_subdirectory(config)
add_subdirectory(report)

# The commands.
add_subdirectory(explore)
add_subdirectory(manifests)
add_subdirectory(binaries)
add_subdirectory(check)
add_subdirectory(scaffold)
add_subdirectory(stubs)
add_subdirectory(importtime)
add_subdirectory(index)
add_subdirectory(python)
add_subdirectory(lazify)

# These are many small files with the same headers, which cost half as much to compile as one unit.
set_target_properties(plugcheck_base plugcheck_config plugcheck_report plugcheck_explore plugcheck_manifests
                      plugcheck_binaries PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Reading a command line is never the bottleneck, and optimising CLI11 doubles its build time. This is linked
# last, because the linker keeps the first copy of a template such as std::string, for the whole program.
plugcheck_add_library(main SOURCES cli/main.cpp LINK plugcheck_base CLI11::CLI11)
target_compile_options(plugcheck_main PRIVATE -O0)
