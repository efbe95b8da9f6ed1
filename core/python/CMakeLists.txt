find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs CPython 3.10 or later with its headers (on Debian: python3-dev).")
endif()

set(stage "${PROJECT_BINARY_DIR}/python/lazyplug")

Python_add_library(lazyplug_python MODULE
  native/arguments.cpp native/call.cpp native/callback_object.cpp native/composite_arguments.cpp
  native/device_call.cpp native/frameworks.cpp native/function_object.cpp native/results.cpp
  native/handle_object.cpp native/interpreter.cpp native/kept_values.cpp native/log_queue.cpp native/module.cpp native/object.cpp
  native/python_plugin.cpp native/registry_object.cpp native/tensor_argument.cpp native/tensor_object.cpp native/with_gil.cpp)
# One unit, so that a call's whole path can be inlined.
set_target_properties(lazyplug_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${stage}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(Python_SOABI MATCHES "^cpython-[0-9]+t")  # free-threaded
  set_target_properties(lazyplug_python PROPERTIES SUFFIX ".${Python_SOABI}.so")
else()
  set_target_properties(lazyplug_python PROPERTIES SUFFIX .abi3.so)
  target_compile_definitions(lazyplug_python PRIVATE Py_LIMITED_API=0x030A0000)
endif()
# CPython's structs are read as one another. It binds every symbol as it imports, so a PLT would only cost a jump.
target_compile_options(lazyplug_python PRIVATE -fno-strict-aliasing -fno-plt)
target_link_libraries(lazyplug_python PRIVATE lazyplug)
# Exporting nothing else keeps our C++ apart from that of other extensions.
target_link_options(lazyplug_python PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map")

# The build tree's copy of the package is made of links, so an edit needs no rebuild.
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/lazyplug"
     lazyplug/*.py lazyplug/*.pyi lazyplug/py.typed)
foreach(source IN LISTS python_sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY "${stage}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/lazyplug/${source}" "${stage}/${source}" SYMBOLIC)
endforeach()
foreach(folder bin lib)
  file(CREATE_LINK "${PROJECT_BINARY_DIR}/${folder}" "${stage}/_prefix/${folder}" SYMBOLIC)
endforeach()

if(TARGET plugcheck AND LAZYPLUG_BUILD_PLUGINS AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB manifests CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/manifests/*.toml")
  list(TRANSFORM manifests REPLACE ".*/(.*)\\.toml$" "${stage}/plugins/\\1.pyi" OUTPUT_VARIABLE stubs)
  # plugcheck leaves a stub alone if it is right, and Make would then run this for ever.
  add_custom_command(OUTPUT ${stubs} DEPENDS plugcheck ${manifests} VERBATIM
    COMMAND plugcheck stubs "${PROJECT_SOURCE_DIR}/manifests" --output "${stage}/plugins"
    COMMAND "${CMAKE_COMMAND}" -E touch ${stubs})
  add_custom_target(lazyplug_stubs ALL DEPENDS ${stubs})
endif()

# In a wheel the installation prefix is lazyplug/_prefix; see pyproject.toml.
if(SKBUILD)
  install(TARGETS lazyplug_python LIBRARY DESTINATION "${SKBUILD_PLATLIB_DIR}/lazyplug" COMPONENT python)
  install(FILES ${stubs} DESTINATION "${SKBUILD_PLATLIB_DIR}/lazyplug/plugins" COMPONENT python)
  install(TARGETS lazyplug_worker RUNTIME DESTINATION lib/lazyplug COMPONENT python)
  install(TARGETS plugcheck RUNTIME DESTINATION bin COMPONENT python)
endif()
