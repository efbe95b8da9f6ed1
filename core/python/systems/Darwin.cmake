set(suffix .abi3.so)
if(free_threaded)
  set(suffix .${Python_SOABI}.so)
endif()
# CPython's symbols come from whichever interpreter imports it.
target_link_options(lazyplug_python PRIVATE LINKER:-undefined,dynamic_lookup LINKER:-exported_symbol,_PyInit__native)
