if(NOT LAZYPLUG_SANITIZE STREQUAL "thread")  # these have one thread
  add_subdirectory(graph)
  add_subdirectory(manifest)
endif()

add_library(sandbox INTERFACE)
target_compile_definitions(sandbox INTERFACE FIXTURE_DIR="${PROJECT_BINARY_DIR}/tests/fixtures/staged"
                                             WORKER="${PROJECT_BINARY_DIR}/lib/lazyplug/worker")
add_dependencies(sandbox fixtures lazyplug_worker)

if(NOT LAZYPLUG_SANITIZE)  # it runs nothing
  add_subdirectory(abi)
endif()
add_subdirectory(capi)
add_subdirectory(catalog)
if(LAZYPLUG_BUILD_PYTHON)
  add_subdirectory(python)
endif()

lazyplug_add_test(runtime_test support/puppets.cpp backends/extensions_test.cpp backends/faults_test.cpp
  platform/cpu_test.cpp platform/quota_test.cpp runtime/options_test.cpp runtime/calls/calls_test.cpp
  runtime/lifecycle/classes_test.cpp
  runtime/lifecycle/concurrency_test.cpp runtime/lifecycle/interfaces_test.cpp runtime/lifecycle/lifetime_test.cpp
  runtime/lifecycle/loading_test.cpp runtime/lifecycle/shortage_test.cpp runtime/reports/errors_test.cpp
  runtime/reports/stats_test.cpp runtime/services/pool_test.cpp)
target_link_libraries(runtime_test PRIVATE sandbox builtin_healthy builtin_showcase builtin_square)
set_target_properties(runtime_test PROPERTIES ENABLE_EXPORTS ON)  # the puppets call back

lazyplug_add_test(values_test runtime/calls/callbacks_test.cpp runtime/calls/values_test.cpp
  runtime/changes/reload_test.cpp runtime/changes/rescan_test.cpp runtime/isolation/worker_test.cpp)
target_link_libraries(values_test PRIVATE sandbox)

# The tests of values once more, with every plugin in a worker. The one left out compares addresses.
add_test(NAME ValuesCrossToAWorker COMMAND values_test --gtest_filter=Values.*:Callbacks.*-*CallersOwnNumbers)
add_test(NAME CallsCrossToAWorker COMMAND runtime_test --gtest_filter=Calls.*)
set_tests_properties(ValuesCrossToAWorker CallsCrossToAWorker PROPERTIES ENVIRONMENT TEST_ISOLATED=*)

# Under a sanitizer this one takes longer than the rest together, so it starts first.
file(CONFIGURE OUTPUT costs.cmake CONTENT "set_tests_properties(Reload.NoCallFailsOrSeesAMixture PROPERTIES COST 100)\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/costs.cmake")
