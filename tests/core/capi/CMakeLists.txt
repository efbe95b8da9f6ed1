add_executable(host_test host_test.c)
set_target_properties(host_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(host_test PRIVATE -O0 -pedantic-errors)
target_link_libraries(host_test PRIVATE lazyplug::c)
if(WIN32)  # it has no run paths, and the DLL looks for the worker from its own place
  set_target_properties(host_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()
add_dependencies(host_test fixtures lazyplug_worker)
add_test(NAME HostInC COMMAND host_test "${PROJECT_BINARY_DIR}/tests/fixtures/staged")
