cmake_minimum_required(VERSION 3.25)
project(search C CXX)

if(NOT TARGET lazyplug::c)  # it is there already in lazyplug's own build
  find_package(lazyplug REQUIRED COMPONENTS c)
endif()

lazyplug_add_plugin(search MANIFEST search.toml SOURCES search.cpp CHECK)

add_executable(search_host host.c)
target_link_libraries(search_host PRIVATE lazyplug::c)
add_executable(search_count count.c)
target_link_libraries(search_count PRIVATE lazyplug::c)

if(WIN32 AND PROJECT_IS_TOP_LEVEL)  # it has no run paths, so the DLL goes beside the programs
  add_custom_command(TARGET search_host POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:lazyplug::c>" "$<TARGET_FILE_DIR:search_host>")
endif()
