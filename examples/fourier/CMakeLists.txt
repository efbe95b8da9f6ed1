cmake_minimum_required(VERSION 3.25)
project(fourier CXX)

if(PROJECT_IS_TOP_LEVEL)  # and not a part of lazyplug's own build
  find_package(lazyplug CONFIG REQUIRED)
  set(install DESTINATION fourier_plugins/radix2)
endif()

lazyplug_add_plugin(radix2 MANIFEST radix2.toml SOURCES radix2.cpp CHECK
  OUTPUT_DIRECTORY fourier_plugins/radix2 ${install})
