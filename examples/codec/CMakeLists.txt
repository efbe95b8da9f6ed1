cmake_minimum_required(VERSION 3.25)
project(codec C CXX)

if(NOT TARGET lazyplug::lazyplug)  # it is there already in lazyplug's own build
  find_package(lazyplug REQUIRED COMPONENTS host)
endif()

lazyplug_add_plugin(hex MANIFEST hex.toml SOURCES hex.c)
lazyplug_add_plugin(base64 MANIFEST base64.toml SOURCES base64.cpp)
add_executable(encode encode.cpp)
target_link_libraries(encode PRIVATE lazyplug::lazyplug)

# The same sources, as one executable.
lazyplug_add_plugin(hex_builtin STATIC MANIFEST hex.toml SOURCES hex.c)
lazyplug_add_plugin(base64_builtin STATIC MANIFEST base64.toml SOURCES base64.cpp)
add_executable(encode_static encode.cpp)
target_link_libraries(encode_static PRIVATE lazyplug::lazyplug hex_builtin base64_builtin)
target_compile_definitions(encode_static PRIVATE WITH_BUILTIN_CODECS)
