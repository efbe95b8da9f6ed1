# What a plugin needs: headers alone.
add_library(lazyplug_plugin INTERFACE)
add_library(lazyplug::plugin ALIAS lazyplug_plugin)
set_target_properties(lazyplug_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(lazyplug_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(lazyplug_plugin INTERFACE cxx_std_20)
if(WIN32)  # the macros use __VA_OPT__, and all text is UTF-8
  target_compile_options(lazyplug_plugin INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor;/utf-8>")
endif()
include(cmake/AddPlugin.cmake)
include(lazylink/LinkLazily.cmake)

# What a host links.
add_library(lazyplug STATIC)
add_library(lazyplug::lazyplug ALIAS lazyplug)
set_target_properties(lazyplug PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(lazyplug PRIVATE .)
set(system_libraries ${CMAKE_DL_LIBS})
if(WIN32)
  set(system_libraries synchronization)
endif()
target_link_libraries(lazyplug PUBLIC lazyplug_plugin PRIVATE Threads::Threads ${system_libraries})
# Of Abseil, only what lies wholly in its headers: a host then links none of it, and may have a version of its own.
lazyplug_include(lazyplug PRIVATE abseil boost tomlplusplus xxhash)
_lazyplug_library_affixes(prefix suffix)
target_compile_definitions(lazyplug PRIVATE LAZYPLUG_VERSION="${PROJECT_VERSION}" BOOST_DLL_USE_STD_FS
  LAZYPLUG_LIBRARY_PREFIX="${prefix}" LAZYPLUG_LIBRARY_SUFFIX="${suffix}" LAZYPLUG_PROGRAM_SUFFIX="${CMAKE_EXECUTABLE_SUFFIX}")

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
