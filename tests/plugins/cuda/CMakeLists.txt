# What can be tested of the CUDA libraries with no GPU. The rest is in tests/gpu.
lazyplug_add_test(cuda_test arithmetic_test.cpp)
target_compile_definitions(cuda_test PRIVATE LAZYPLUG_BUNDLED_DIR="${LAZYPLUG_STAGED_PLUGIN_DIR}")
target_compile_options(cuda_test PRIVATE -ffp-contract=off)
target_include_directories(cuda_test PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_link_libraries(cuda_test PRIVATE test_system)
add_dependencies(cuda_test float8 kernel quantization)
if(NOT LINUX)  # the libraries themselves are built only there
  return()
endif()

add_library(old_driver SHARED old_driver.c)
set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_sources(cuda_test PRIVATE no_gpu_test.cpp)
target_compile_definitions(cuda_test PRIVATE OLD_DRIVER="$<TARGET_FILE:old_driver>")
add_dependencies(cuda_test old_driver)
if(TARGET float8_cuda)
  add_dependencies(cuda_test float8_cuda kernel_cuda quantization_cuda)
endif()
