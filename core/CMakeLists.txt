# What a plugin needs: headers alone.
add_library(lazyplug_plugin INTERFACE)
add_library(lazyplug::plugin ALIAS lazyplug_plugin)
set_target_properties(lazyplug_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(lazyplug_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(lazyplug_plugin INTERFACE cxx_std_20)
include(cmake/AddPlugin.cmake)
include(lazylink/LinkLazily.cmake)

# What a host links.
add_library(lazyplug STATIC)
add_library(lazyplug::lazyplug ALIAS lazyplug)
set_target_properties(lazyplug PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(lazyplug PRIVATE .)
target_link_libraries(lazyplug PUBLIC lazyplug_plugin PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Of Abseil, only what lies wholly in its headers: a host then links none of it, and may have a version of its own.
lazyplug_include(lazyplug PRIVATE abseil boost tomlplusplus xxhash)
target_compile_definitions(lazyplug PRIVATE LAZYPLUG_VERSION="${PROJECT_VERSION}" BOOST_DLL_USE_STD_FS)

# Each call makes one unit: the headers are most of the time to compile.
set_target_properties(lazyplug PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(lazyplug_add_unit name)
  target_sources(lazyplug PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY lazyplug PROPERTIES UNITY_GROUP ${name})
endfunction()

add_subdirectory(base)
add_subdirectory(graph)
add_subdirectory(platform)
add_subdirectory(manifest)
add_subdirectory(catalog)
add_subdirectory(backends)
add_subdirectory(runtime)
add_subdirectory(capi)

# The library with its private headers in sight, for the tools and the tests.
add_library(lazyplug_internals INTERFACE)
target_include_directories(lazyplug_internals INTERFACE .)
target_link_libraries(lazyplug_internals INTERFACE lazyplug)
lazyplug_include(lazyplug_internals INTERFACE abseil tomlplusplus xxhash)

add_subdirectory(check)
add_subdirectory(worker)
if(LAZYPLUG_INSTALL OR LAZYPLUG_INSTALL STREQUAL "")
  include(cmake/Install.cmake)
endif()
