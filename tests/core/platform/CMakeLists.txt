if(LINUX)
  target_sources(runtime_test PRIVATE cpu_test.cpp quota_test.cpp)  # against /proc/cpuinfo, and of cgroups
  # These parts of the code for macOS need nothing of Apple's.
  add_library(macos_readers STATIC "${PROJECT_SOURCE_DIR}/core/platform/macos/dyld_errors.cpp"
                                   "${PROJECT_SOURCE_DIR}/core/platform/macos/mach_o.cpp")
  set_target_properties(macos_readers PROPERTIES UNITY_BUILD ON)
  target_compile_options(macos_readers PRIVATE -O0)
  target_link_libraries(macos_readers PUBLIC lazyplug_internals)
  target_link_libraries(runtime_test PRIVATE macos_readers)
  # Never built here. It tells clang-tidy how to read that file.
  add_library(check_mach_o OBJECT EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/tests/cross/check_mach_o.cpp")
  target_link_libraries(check_mach_o PRIVATE macos_readers)
endif()
if(UNIX)
  target_sources(runtime_test PRIVATE mach_o_test.cpp)
endif()
if(WIN32)
  add_library(ending_threads SHARED windows_ending_threads.cpp)
  set_target_properties(ending_threads PROPERTIES PREFIX "")
  target_link_libraries(ending_threads PRIVATE lazyplug_internals)
  target_sources(runtime_test PRIVATE windows_exit_test.cpp)
  add_dependencies(runtime_test ending_threads)
endif()
