cmake_minimum_required(VERSION 3.25)
project(trajectory LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(lazyplug CONFIG REQUIRED)
endif()
lazyplug_add_plugin(trajectory MANIFEST trajectory.toml SOURCES trajectory.cpp)
# Lets the loops marked `omp simd` reorder their sums. It links no OpenMP runtime.
if(NOT MSVC)
  target_compile_options(trajectory PRIVATE -fopenmp-simd)
endif()
