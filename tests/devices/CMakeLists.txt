# Dispatch, streams, allocators and errors, through a device that needs no hardware.
set(stage "${CMAKE_CURRENT_BINARY_DIR}/plugins")
add_compile_options(-O0)
lazyplug_add_plugin(pretend MANIFEST pretend.toml SOURCES pretend.cpp OUTPUT_DIRECTORY "${stage}")
lazyplug_add_plugin(pretend_device DEVICE ext_dev MANIFEST pretend.toml SOURCES pretend.cpp OUTPUT_DIRECTORY "${stage}")
lazyplug_add_plugin(relay MANIFEST relay.toml SOURCES relay.c OUTPUT_DIRECTORY "${stage}")
lazyplug_add_plugin(relay_device DEVICE ext_dev MANIFEST relay.toml SOURCES relay.c OUTPUT_DIRECTORY "${stage}")
target_compile_definitions(pretend_device PRIVATE ON_DEVICE)

lazyplug_add_test(devices_test devices_test.cpp)
target_compile_definitions(devices_test PRIVATE PRETEND_DIR="${stage}")
target_link_libraries(devices_test PRIVATE test_system)
add_dependencies(devices_test pretend pretend_device relay relay_device)
