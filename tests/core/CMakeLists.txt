add_subdirectory(graph)
add_subdirectory(manifest)

add_library(sandbox INTERFACE)
target_compile_definitions(sandbox INTERFACE FIXTURE_DIR="${PROJECT_BINARY_DIR}/tests/fixtures/staged")
add_dependencies(sandbox fixtures)

add_subdirectory(abi)
add_subdirectory(catalog)
add_subdirectory(runtime)
