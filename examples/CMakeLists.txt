add_subdirectory(trajectory)
if(LAZYPLUG_BUILD_PLUGINS)
  add_subdirectory(checkpoint)
endif()
