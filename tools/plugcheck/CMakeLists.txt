# Files that are listed together compile as one unit: they share their headers, so that takes half the time.
# nlohmann-json adds seconds to each unit that has it, so its users are kept in few.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_executable(plugcheck
  commands/check.cpp commands/commands.cpp commands/graph.cpp commands/index.cpp commands/list.cpp commands/new.cpp
  commands/rule.cpp commands/stubs.cpp commands/why.cpp)
set_target_properties(plugcheck PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # for a shared Abseil in another prefix
install(TARGETS plugcheck RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# plugcheck_add_library(NAME SOURCES file... [LINK library...]): a part of plugcheck, as the static
# library plugcheck_NAME, which tests and fuzzers can link as well.
function(plugcheck_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(plugcheck_${name} STATIC ${arg_SOURCES})
  target_include_directories(plugcheck_${name} PUBLIC "${PROJECT_SOURCE_DIR}/tools" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(plugcheck_${name} PUBLIC lazyplug_internals ${arg_LINK})
  target_link_libraries(plugcheck PRIVATE plugcheck_${name})
endfunction()

plugcheck_add_library(python_commands
  SOURCES commands/imports.cpp commands/importtime.cpp commands/lazify.cpp commands/speedup.cpp
          commands/speedup/figures.cpp commands/speedup/package.cpp commands/speedup/program.cpp python/rewrite/summary.cpp
  LINK plugcheck_native_speedup plugcheck_python plugcheck_python_importtime plugcheck_python_rewrite plugcheck_python_speedup)
add_subdirectory(platform)
add_subdirectory(plugins)
add_subdirectory(native)
add_subdirectory(python)
add_subdirectory(report)
add_subdirectory(support)

# Reading a command line is never the bottleneck, and optimising CLI11 doubles its build time. This is linked
# last, because the linker keeps the first copy of a template such as std::string, for the whole program.
plugcheck_add_library(main SOURCES main.cpp LINK plugcheck_support)
lazyplug_include(plugcheck_main PRIVATE cli11)
target_compile_options(plugcheck_main PRIVATE -O0)
