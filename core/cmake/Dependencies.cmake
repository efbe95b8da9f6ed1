# The libraries that lazyplug is made with: the oldest that the system may supply, and what is fetched otherwise.
# Only their headers are used, but for Abseil's hash tables in plugcheck, and GoogleTest.

include("${CMAKE_CURRENT_LIST_DIR}/Provide.cmake")
find_package(Threads REQUIRED)

lazyplug_provide(abseil DEBIAN libabsl-dev CONDA libabseil HEADER absl/base/config.h
  PACKAGE absl TARGET absl::base
  VERSION 20240722.0 URL https://github.com/abseil/abseil-cpp/archive/refs/tags/20240722.0.tar.gz
  SHA256 f50e5ac311a81382da7fa75b97310e4b9006474f9560ac46f54a9967f07d4ae3)
lazyplug_provide(boost DEBIAN libboost1.81-dev CONDA libboost-headers HEADER boost/version.hpp
  PACKAGE Boost 1.74 TARGET Boost::headers MACRO BOOST_VERSION 107400
  VERSION 1.88.0 URL https://archives.boost.io/release/1.88.0/source/boost_1_88_0.tar.bz2
  SHA256 46d9d2c06637b219270877c9e16155cbd015b6dc84349af064c088e9b5b12f7b)
lazyplug_provide(tomlplusplus DEBIAN libtomlplusplus-dev CONDA tomlplusplus HEADER toml++/toml.h
  PACKAGE tomlplusplus 3.3 TARGET tomlplusplus::tomlplusplus
  VERSION 3.4.0 URL https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz
  SHA256 8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155)
lazyplug_provide(xxhash DEBIAN libxxhash-dev CONDA xxhash HEADER xxhash.h
  MACRO XXH_VERSION_MINOR 8
  VERSION 0.8.3 URL https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
  SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
if(LAZYPLUG_BUILD_PLUGINS)
  lazyplug_provide(highway DEBIAN libhwy-dev CONDA libhwy HEADER hwy/highway.h
    PACKAGE hwy 1.0.3 TARGET hwy::hwy
    VERSION 1.2.0 URL https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
    SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
endif()
if(LAZYPLUG_BUILD_TOOLS OR LAZYPLUG_BUILD_EXAMPLES OR LAZYPLUG_BUILD_TESTS)
  lazyplug_provide(cli11 DEBIAN libcli11-dev CONDA cli11 HEADER CLI/CLI.hpp
    PACKAGE CLI11 2.1 TARGET CLI11::CLI11
    VERSION 2.4.2 URL https://github.com/CLIUtils/CLI11/archive/v2.4.2.tar.gz
    SHA256 f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
  lazyplug_provide(json DEBIAN nlohmann-json3-dev CONDA nlohmann_json HEADER nlohmann/json.hpp
    PACKAGE nlohmann_json 3.11 TARGET nlohmann_json::nlohmann_json
    VERSION 3.11.3 URL https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
    SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
endif()
if(LAZYPLUG_BUILD_TESTS)
  lazyplug_provide(googletest FOR_TESTS DEBIAN "libgtest-dev libgmock-dev" PACKAGE GTest 1.12 TARGET GTest::gmock
    VERSION 1.16.0 URL https://github.com/google/googletest/archive/refs/tags/v1.16.0.tar.gz
    SHA256 78c676fc63881529bf97bf9d45948d905a66833fbfa5318ea2cd7478cb98f399)
  lazyplug_provide(dlpack FOR_TESTS DEBIAN libdlpack-dev HEADER dlpack/dlpack.h MACRO DLPACK_VERSION 60
    VERSION 1.0 URL https://github.com/dmlc/dlpack/archive/refs/tags/v1.0.tar.gz
    SHA256 f8cfdcb634ff3cf0e3d9a3426e019e1c6469780a3b0020c9bc4ecc09cf9abcb1)
endif()

if(MINGW)  # its runtime is linked into each program and library
  get_filename_component(share "${CMAKE_CXX_COMPILER}/../../share" ABSOLUTE)
  file(GLOB licences "${share}/doc/mingw-w64-common/copyright" "${share}/licenses/crt" "${share}/licenses/*winpthread*")
  file(COPY ${licences} DESTINATION "${PROJECT_BINARY_DIR}/${LAZYPLUG_NOTICE_SUBDIR}/mingw-w64")
endif()

if(lazyplug_missing)
  message(FATAL_ERROR "lazyplug needs libraries that the system lacks:\n${lazyplug_missing}"
                      "Install them; on Debian 12:\n  sudo apt-get install${lazyplug_missing_packages}\n"
                      "Or, unless LAZYPLUG_DEPENDENCIES is SYSTEM, fetch those archives on another machine, put them in "
                      "a folder under those names, and set the variable LAZYPLUG_SOURCES to that folder.\n")
endif()

if(lazyplug_googletest_SOURCE)
  set(INSTALL_GTEST OFF)
  lazyplug_build_fetched(googletest)
endif()
if(LAZYPLUG_BUILD_TOOLS AND lazyplug_abseil_SOURCE)
  set(ABSL_PROPAGATE_CXX_STD ON)
  lazyplug_build_fetched(abseil)
endif()
