lazyplug_add_test(plugins_test amx_test.cpp float8_test.cpp kernel_test.cpp laziness_test.cpp
                  quantization_test.cpp)
target_include_directories(plugins_test PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_compile_definitions(plugins_test PRIVATE LAZYPLUG_BUNDLED_DIR="${LAZYPLUG_STAGED_PLUGIN_DIR}")
target_link_libraries(plugins_test PRIVATE test_system)
target_compile_options(plugins_test PRIVATE -ffp-contract=off)
add_dependencies(plugins_test autoquant float8 kernel quantization)
