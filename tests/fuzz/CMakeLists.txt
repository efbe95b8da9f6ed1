if(NOT LINUX)  # libFuzzer runs there, and finds the same faults for every system
  return()
endif()
add_custom_target(fuzzers)

# lazyplug_add_fuzzer(NAME [LIBRARY...]): NAME_fuzzer.cpp as the libFuzzer program fuzz_NAME.
# Other builds only compile it, so that it is linted and cannot rot.
function(lazyplug_add_fuzzer name)
  if(LAZYPLUG_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}_fuzzer.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}_fuzzer.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE lazyplug_internals ${ARGN})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

foreach(parser index message prescan signature version)
  lazyplug_add_fuzzer(${parser})
endforeach()
lazyplug_add_fuzzer(mach_o macos_readers)

if(LAZYPLUG_BUILD_TOOLS)
  lazyplug_add_fuzzer(elf plugcheck_native)
  lazyplug_add_fuzzer(importtime plugcheck_python_importtime)
  lazyplug_add_fuzzer(python_scanner plugcheck_python_syntax)
  lazyplug_add_fuzzer(python_simulator plugcheck_python_simulate)
endif()
