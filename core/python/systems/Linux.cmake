set(suffix .abi3.so)
if(free_threaded)
  set(suffix .${Python_SOABI}.so)
endif()
# CPython binds every symbol as it imports, so a PLT would only cost a jump.
target_compile_options(lazyplug_python PRIVATE -fno-plt)
target_link_options(lazyplug_python PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
