if(free_threaded)
  set(suffix .${Python_SOABI}.pyd)
  target_compile_definitions(lazyplug_python PRIVATE Py_GIL_DISABLED=1)  # both builds share one pyconfig.h
  target_link_libraries(lazyplug_python PRIVATE Python::Module)
else()
  set(suffix .pyd)
  # Python::Module would tie it to the DLL of one version.
  find_file(LAZYPLUG_PYTHON_STABLE_LIBRARY NAMES python3.lib libpython3.dll.a PATHS ${Python_LIBRARY_DIRS}
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  target_link_libraries(lazyplug_python PRIVATE "${LAZYPLUG_PYTHON_STABLE_LIBRARY}")
endif()
