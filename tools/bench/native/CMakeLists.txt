# A project of its own, which suites/native_programs.py builds as a user would.
cmake_minimum_required(VERSION 3.25)
project(warm_calls C)
find_package(lazyplug REQUIRED)

add_library(next SHARED next.c)
add_executable(usual time_calls.c)
target_link_libraries(usual PRIVATE next)
add_executable(lazy time_calls.c)
lazyplug_link_lazily(lazy PRIVATE next)
