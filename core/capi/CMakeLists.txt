# A unit of its own, so that C++ hosts do not link it.
lazyplug_add_unit(capi host.cpp literals.cpp)

# The same code as a shared library: one of its symbols brings in the whole unit. It is never unloaded, because
# plugins and the handlers for fork and exit point into it.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(lazyplug_c SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
add_library(lazyplug::c ALIAS lazyplug_c)
set_target_properties(lazyplug_c PROPERTIES
  EXPORT_NAME c SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" EXCLUDE_FROM_ALL ON)
target_include_directories(lazyplug_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
target_link_libraries(lazyplug_c PRIVATE $<BUILD_INTERFACE:lazyplug>)
_lazyplug_link_c_library(lazyplug_c)
