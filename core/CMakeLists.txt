add_library(lazyplug STATIC)
add_library(lazyplug::lazyplug ALIAS lazyplug)
set_target_properties(lazyplug PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(lazyplug PUBLIC cxx_std_20)
target_include_directories(lazyplug PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_sources(lazyplug PRIVATE runtime/version.cpp)
target_compile_definitions(lazyplug PRIVATE LAZYPLUG_VERSION="${PROJECT_VERSION}")

add_subdirectory(graph)

# The library with its private headers in sight, for plugcheck and the tests.
add_library(lazyplug_internals INTERFACE)
target_include_directories(lazyplug_internals INTERFACE .)
target_link_libraries(lazyplug_internals INTERFACE lazyplug)
