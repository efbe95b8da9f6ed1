include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

# lazyplug_add_test(NAME SOURCE...): a GoogleTest program that sees the core's private headers.
# Its sources compile as one unoptimised unit, because GoogleTest's headers dominate the build.
function(lazyplug_add_test name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE lazyplug_internals GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(fixtures)
add_subdirectory(core)
add_subdirectory(fuzz)
if(LAZYPLUG_BUILD_PLUGINS)
  add_subdirectory(plugins)
  add_subdirectory(plugins/cuda)
endif()
if(LAZYPLUG_BUILD_TOOLS)
  add_subdirectory(plugcheck)
endif()
