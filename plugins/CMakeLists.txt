# A plugin's sources compile as one unit, once per variant: the headers are most of the cost.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

function(lazyplug_add_bundled_plugin name)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/${name}/")
  # Hosts of the first release load these plugins too, and know only exact files.
  set(source "${PROJECT_SOURCE_DIR}/manifests/${name}.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  _lazyplug_library_affixes(prefix suffix)
  string(REGEX REPLACE "library_name = \"([^\"]*)\"" "library = \"${prefix}\\1${suffix}\"" text "${text}")
  file(CONFIGURE OUTPUT ${name}.toml CONTENT "@text@" @ONLY)

  lazyplug_add_plugin(${name} MANIFEST "${CMAKE_CURRENT_BINARY_DIR}/${name}.toml" SOURCES ${ARGN}
    OUTPUT_DIRECTORY "${LAZYPLUG_STAGED_PLUGIN_DIR}" DESTINATION "${LAZYPLUG_PLUGIN_SUBDIR}" COMPONENT plugins)
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Highway's headers alone: its library takes milliseconds to load.
  lazyplug_include(${name} PRIVATE highway)
  # Every formula rounds once per operation, as written. Packed panels are read as words, floats and bytes.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-fast-math -fno-strict-aliasing)
  # GCC 12 takes its own AVX-512 intrinsics for reads of uninitialised values (GCC bug 105593).
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
endfunction()

lazyplug_add_bundled_plugin(autoquant layer.cpp plugin.cpp search.cpp)
lazyplug_add_bundled_plugin(float8 cast.cpp mx.cpp plugin.cpp scaling.cpp)
lazyplug_add_bundled_plugin(kernel elements.cpp float_multiplier.cpp foreach.cpp int_multiplier.cpp matmul.cpp
                            plugin.cpp product.cpp right_matrix.cpp)
target_include_directories(kernel PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/kernel/$<IF:$<PLATFORM_ID:Linux>,linux,other>")
lazyplug_add_bundled_plugin(quantization affine.cpp linear.cpp packing.cpp parameters.cpp plugin.cpp)
add_subdirectory(cuda)
