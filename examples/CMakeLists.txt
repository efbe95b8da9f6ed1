add_subdirectory(trajectory)
if(LAZYPLUG_BUILD_PLUGINS)
  add_subdirectory(checkpoint)
endif()
add_subdirectory(codec)
add_subdirectory(fourier)
add_subdirectory(hello)
add_subdirectory(search)

set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)  # not those of a conda environment on PATH
find_package(PNG QUIET)
find_package(JPEG QUIET)
if(PNG_FOUND AND JPEG_FOUND)
  add_subdirectory(converter)
  # What find_package says to a host that is built by itself.
  target_compile_definitions(convert_image PRIVATE "LAZYPLUG_DETAIL_WORKER=\"$<TARGET_FILE:lazyplug_worker>\"")
else()
  message(STATUS "lazyplug: examples/converter is left out; it needs libpng-dev and libjpeg-dev")
endif()
