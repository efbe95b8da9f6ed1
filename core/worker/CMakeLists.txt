# The program that an isolated plugin runs in. A host finds it by its place in the prefix.
add_executable(lazyplug_worker main.cpp)
set_target_properties(lazyplug_worker PROPERTIES
  OUTPUT_NAME worker RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib/lazyplug>")
target_link_libraries(lazyplug_worker PRIVATE lazyplug_internals)
if(NOT PROJECT_IS_TOP_LEVEL)
  target_compile_definitions(lazyplug INTERFACE
    "$<BUILD_INTERFACE:LAZYPLUG_DETAIL_WORKER=\"${PROJECT_BINARY_DIR}/lib/lazyplug/worker${CMAKE_EXECUTABLE_SUFFIX}\">")
endif()
