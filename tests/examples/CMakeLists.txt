# Each example, run once. The tests in Python go further, but only on the system that builds.

# add_example_test(NAME TARGET PATTERN [ARG...]): the program succeeds, and prints something that matches.
function(add_example_test name target pattern)
  add_test(NAME Examples.${name} COMMAND "${CMAKE_COMMAND}"
    "-Dcommand=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:${target}>;${ARGN}" "-Dpattern=${pattern}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/Run.cmake")
endfunction()

set(built "${PROJECT_BINARY_DIR}/examples")
file(CONFIGURE OUTPUT "lines é.txt" CONTENT "one fish\ntwo birds\nred fish\nblue fish\n")

add_example_test(Hello hello "^2.25\n.*rounding .*from summary" "${built}/hello/plugins")
add_example_test(Codec encode "^610d0a1aff\n$" hex)
set_tests_properties(Examples.Codec PROPERTIES ENVIRONMENT "LAZYPLUG_PATH=${built}/codec/plugins")
add_example_test(StaticCodec encode_static "^YQ0KGv8=\n$" b64)
add_example_test(Search search_host "^one fish\nred fish\nblue fish\n$" "plugins é" "lines é.txt" fish)
add_example_test(Count search_count "^2\n$" "plugins é" "lines é.txt" fish)
add_test(NAME Examples.MoveSearch COMMAND "${CMAKE_COMMAND}" -E copy_directory "${built}/search/plugins" "plugins é")
set_tests_properties(Examples.MoveSearch PROPERTIES FIXTURES_SETUP search)
set_tests_properties(Examples.Search Examples.Count PROPERTIES FIXTURES_REQUIRED search)
if(TARGET quantize_checkpoint)
  add_example_test(Demo quantize_checkpoint "0 loaded so far.* dB.*\nquantization .* ms .*\nfloat8 +never")
endif()
if(TARGET convert_image)
  file(CONFIGURE OUTPUT in.ppm CONTENT "P6 1 1 255 abc")
  add_example_test(ConverterWritesPng convert_image "^$" in.ppm "out é.png")
  add_example_test(ConverterReadsPng convert_image "^$" "out é.png" out.jpg)
  set_tests_properties(Examples.ConverterWritesPng PROPERTIES FIXTURES_SETUP png)
  set_tests_properties(Examples.ConverterReadsPng PROPERTIES FIXTURES_REQUIRED png)
endif()
