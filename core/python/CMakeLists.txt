if(CMAKE_CROSSCOMPILING AND Python_INCLUDE_DIR)  # and, for Windows, Python_LIBRARY
  find_package(Python 3.10 COMPONENTS Development.Module)
else()
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs CPython 3.10 or later with its headers (on Debian: python3-dev).")
endif()

set(stage "${PROJECT_BINARY_DIR}/python/lazyplug")

add_library(lazyplug_python MODULE
  native/arguments.cpp native/call.cpp native/callback_object.cpp native/composite_arguments.cpp
  native/device_call.cpp native/frameworks.cpp native/function_object.cpp native/results.cpp
  native/handle_object.cpp native/interpreter.cpp native/kept_values.cpp native/log_queue.cpp native/module.cpp native/object.cpp
  native/python_plugin.cpp native/registry_object.cpp native/tensor_argument.cpp native/tensor_object.cpp native/with_gil.cpp)
# One unit, so that a call's whole path can be inlined.
set_target_properties(lazyplug_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${stage}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# CPython's structs are read as one another.
target_compile_options(lazyplug_python PRIVATE -fno-strict-aliasing)
target_include_directories(lazyplug_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(lazyplug_python PRIVATE lazyplug)
if(Python_SOABI MATCHES "^(cpython-|cp)[0-9]+t")
  set(free_threaded TRUE)
else()
  target_compile_definitions(lazyplug_python PRIVATE Py_LIMITED_API=0x030A0000)
endif()
# Each exports the extension's entry point alone, which keeps our C++ apart from that of other extensions.
include(systems/${CMAKE_SYSTEM_NAME}.cmake)
set_target_properties(lazyplug_python PROPERTIES PREFIX "" SUFFIX ${suffix})

# The build tree's copy of the package is made of links, so an edit needs no rebuild.
function(stage_link original link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY "${stage}/${folder}")
  if(NOT SKBUILD)  # a wheel takes the sources themselves, and Windows lets few users make links
    file(CREATE_LINK "${original}" "${stage}/${link}" SYMBOLIC)
  endif()
endfunction()
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/lazyplug"
     lazyplug/*.py lazyplug/*.pyi lazyplug/py.typed)
foreach(source IN LISTS python_sources)
  stage_link("${CMAKE_CURRENT_SOURCE_DIR}/lazyplug/${source}" "${source}")
endforeach()
foreach(folder bin lib)
  stage_link("${PROJECT_BINARY_DIR}/${folder}" _prefix/${folder})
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
