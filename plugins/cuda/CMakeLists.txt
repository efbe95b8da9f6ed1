# The bundled plugins' CUDA libraries. nvcc compiles only kernels/, which knows nothing of lazyplug.
set(LAZYPLUG_CUDA AUTO CACHE STRING "Build the CUDA libraries: ON, OFF, or AUTO for whenever nvcc is found")
set(CMAKE_UNITY_BUILD OFF)

# Sets `obstacle`, if there is one.
function(lazyplug_find_nvcc)
  find_program(LAZYPLUG_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
  if(NOT LAZYPLUG_NVCC)
    set(obstacle "nvcc is not on PATH" PARENT_SCOPE)
    return()
  endif()
  # It refuses many a host compiler, and enable_language would then stop the whole build.
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/probe.cu" "static_assert(__CUDACC_VER_MAJOR__ >= 12, \"it is older than CUDA 12\");\n")
  execute_process(COMMAND "${LAZYPLUG_NVCC}" -ccbin "${CMAKE_CUDA_HOST_COMPILER}" -ptx probe.cu
                  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE said)
  if(failed)
    string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" said "${said}")
    set(obstacle "${LAZYPLUG_NVCC} does not work with ${CMAKE_CUDA_HOST_COMPILER}: ${said}" PARENT_SCOPE)
  endif()
endfunction()

if(NOT CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
set(obstacle "")
if(NOT LAZYPLUG_CUDA)
  set(obstacle "LAZYPLUG_CUDA is off")
elseif(NOT LINUX)
  set(obstacle "they are written for Linux")
elseif(NOT CMAKE_CUDA_COMPILER)
  lazyplug_find_nvcc()
endif()

include_directories(..)
if(obstacle)
  if(LAZYPLUG_CUDA AND NOT LAZYPLUG_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "LAZYPLUG_CUDA is on, but ${obstacle}")
  endif()
  message(STATUS "lazyplug: no CUDA libraries, because ${obstacle}")
  # Never built. It tells clang-tidy how to read these files.
  add_library(cuda_calls OBJECT EXCLUDE_FROM_ALL float8.cpp kernel.cpp quantization.cpp)
  target_link_libraries(cuda_calls PRIVATE lazyplug::plugin)
  lazyplug_include(cuda_calls PRIVATE highway)
  return()
endif()

set(CMAKE_CUDA_COMPILER "${LAZYPLUG_NVCC}" CACHE FILEPATH "CUDA compiler")
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
message(STATUS "lazyplug: CUDA libraries for ${CMAKE_CUDA_ARCHITECTURES}, with ${CMAKE_CUDA_COMPILER}")
file(WRITE "${PROJECT_BINARY_DIR}/${LAZYPLUG_NOTICE_SUBDIR}/cuda.txt"
     "The libraries called *.cuda.so contain NVIDIA's CUDA runtime ${CMAKE_CUDA_COMPILER_VERSION}. It is distributed under\n"
     "the licence of the CUDA Toolkit: https://docs.nvidia.com/cuda/eula/\n")

# Every formula rounds once per operation, as on the CPU. The project's other options are not nvcc's.
get_directory_property(options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS
  "$<$<COMPILE_LANGUAGE:CXX>:${options}>;$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false>")

add_library(cuda_runtime OBJECT kernels/runtime.cu)
set_target_properties(cuda_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_ARCHITECTURES 80-virtual)  # no kernel
foreach(name float8 kernel quantization)
  lazyplug_add_plugin(${name}_cuda DEVICE cuda CHECK MANIFEST "${PROJECT_SOURCE_DIR}/manifests/${name}.toml"
    SOURCES ${name}.cpp kernels/${name}.cu
    OUTPUT_DIRECTORY "${LAZYPLUG_STAGED_PLUGIN_DIR}" DESTINATION "${LAZYPLUG_PLUGIN_SUBDIR}" COMPONENT plugins)
  target_link_libraries(${name}_cuda PRIVATE cuda_runtime ${CMAKE_DL_LIBS})
  lazyplug_include(${name}_cuda PRIVATE highway)
endforeach()
