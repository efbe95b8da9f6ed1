lazyplug_add_test(manifest_test properties_test.cpp reader_test.cpp signature_test.cpp version_test.cpp)

add_library(properties_sample MODULE sample_library.c)
target_compile_definitions(manifest_test PRIVATE SAMPLE_LIBRARY="$<TARGET_FILE:properties_sample>")
target_link_options(properties_sample PRIVATE -fno-sanitize=all)  # their libraries would stand in for libc
target_compile_options(properties_sample PRIVATE -fno-sanitize=all)
add_dependencies(manifest_test properties_sample)
