# Finds what the enabled parts need, and names everything that is missing in one message.

set(lazyplug_missing "")
set(lazyplug_missing_packages "")

macro(lazyplug_find name debian_package)
  find_package(${name} ${ARGN} CONFIG QUIET)
  if(${name}_FOUND)
    message(STATUS "lazyplug: ${name} ${${name}_VERSION} in ${${name}_DIR}")
  else()
    string(APPEND lazyplug_missing "  ${name} (${debian_package})\n")
    string(APPEND lazyplug_missing_packages " ${debian_package}")
  endif()
endmacro()

# A conda environment on PATH would otherwise supply its own Abseil. CMAKE_PREFIX_PATH still counts.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
find_package(Threads REQUIRED)
lazyplug_find(Boost libboost1.81-dev 1.74)
lazyplug_find(absl libabsl-dev)
lazyplug_find(tomlplusplus libtomlplusplus-dev 3.3)
if(LAZYPLUG_BUILD_PLUGINS)
  lazyplug_find(hwy libhwy-dev)
endif()
if(LAZYPLUG_BUILD_TOOLS OR LAZYPLUG_BUILD_EXAMPLES OR LAZYPLUG_BUILD_TESTS)
  lazyplug_find(CLI11 libcli11-dev)
  lazyplug_find(nlohmann_json nlohmann-json3-dev)
endif()
if(LAZYPLUG_BUILD_TESTS)
  lazyplug_find(GTest "libgtest-dev libgmock-dev")
endif()
unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH)

if(lazyplug_missing)
  message(FATAL_ERROR "lazyplug needs libraries that were not found:\n${lazyplug_missing}"
                      "On Debian 12:\n  sudo apt-get install${lazyplug_missing_packages}\n")
endif()
