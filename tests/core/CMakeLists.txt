add_subdirectory(support)
if(NOT LAZYPLUG_SANITIZE STREQUAL "thread")  # no two threads of these share any memory
  add_subdirectory(catalog)
  add_subdirectory(graph)
  add_subdirectory(manifest)
endif()
if(NOT LAZYPLUG_SANITIZE)  # it runs nothing
  add_subdirectory(abi)
endif()
add_subdirectory(capi)
if(LAZYPLUG_BUILD_PYTHON)
  add_subdirectory(python)
endif()

lazyplug_add_test(runtime_test support/puppets.cpp backends/dependencies_test.cpp backends/extensions_test.cpp
  backends/faults_test.cpp runtime/options_test.cpp runtime/calls/calls_test.cpp runtime/lifecycle/classes_test.cpp
  runtime/lifecycle/concurrency_test.cpp runtime/lifecycle/interfaces_test.cpp runtime/lifecycle/lifetime_test.cpp
  runtime/lifecycle/loading_test.cpp runtime/reports/errors_test.cpp runtime/reports/stats_test.cpp
  runtime/services/pool_test.cpp)
target_link_libraries(runtime_test PRIVATE sandbox builtin_healthy builtin_showcase builtin_square)
set_target_properties(runtime_test PROPERTIES ENABLE_EXPORTS ON)  # the puppets call back
if(WIN32)
  target_sources(runtime_test PRIVATE support/puppets.def backends/windows_test.cpp)
else()  # Windows has no fork, and no limit on descriptors that a process could reach
  target_sources(runtime_test PRIVATE backends/posix_test.cpp runtime/lifecycle/fork_test.cpp
    runtime/lifecycle/shortage_test.cpp)
endif()
if(LINUX)  # ELF
  target_sources(runtime_test PRIVATE backends/linux_test.cpp)
endif()
add_subdirectory(platform)

lazyplug_add_test(values_test runtime/paths_test.cpp runtime/calls/callbacks_test.cpp runtime/calls/values_test.cpp
  runtime/changes/reload_test.cpp runtime/changes/rescan_test.cpp runtime/isolation/worker_test.cpp)
target_link_libraries(values_test PRIVATE sandbox)
if(WIN32)
  target_sources(values_test PRIVATE runtime/windows_paths_test.cpp)
endif()

# The tests of values once more, with every plugin in a worker. The one left out compares addresses.
add_test(NAME ValuesCrossToAWorker COMMAND values_test --gtest_filter=Values.*:Callbacks.*-*CallersOwnNumbers)
add_test(NAME CallsCrossToAWorker COMMAND runtime_test --gtest_filter=Calls.*)
set_tests_properties(ValuesCrossToAWorker CallsCrossToAWorker PROPERTIES ENVIRONMENT TEST_ISOLATED=*)

# Under a sanitizer this one takes longer than the rest together, so it starts first.
file(CONFIGURE OUTPUT costs.cmake CONTENT "set_tests_properties(Reload.NoCallFailsOrSeesAMixture PROPERTIES COST 100)\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/costs.cmake")
