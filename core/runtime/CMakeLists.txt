lazyplug_add_unit(runtime binding.cpp call.cpp core.cpp descriptor.cpp environment.cpp handles.cpp
  init_scope.cpp loading.cpp marshal.cpp messages.cpp open.cpp pool.cpp problems.cpp process.cpp providers.cpp
  registry.cpp search_path.cpp services.cpp settings.cpp stats.cpp stopping.cpp tensor_memory.cpp value_check.cpp)
# For this file alone, so that another prefix recompiles nothing else.
set_source_files_properties(search_path.cpp TARGET_DIRECTORY lazyplug PROPERTIES COMPILE_DEFINITIONS
  "LAZYPLUG_PLUGIN_SUBDIR=\"${LAZYPLUG_PLUGIN_SUBDIR}\";LAZYPLUG_INSTALL_PREFIX=\"${CMAKE_INSTALL_PREFIX}\"")
