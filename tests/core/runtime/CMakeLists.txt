lazyplug_add_test(runtime_test calls_test.cpp concurrency_test.cpp faults_test.cpp interfaces_test.cpp
  lifetime_test.cpp loading_test.cpp options_test.cpp stats_test.cpp ../support/puppets.cpp)
target_link_libraries(runtime_test PRIVATE sandbox builtin_healthy builtin_showcase)
set_target_properties(runtime_test PROPERTIES ENABLE_EXPORTS ON)  # the puppets call back
