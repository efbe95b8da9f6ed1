lazyplug_add_unit(runtime engine.cpp open.cpp registry.cpp search_path.cpp
  calls/binder.cpp calls/call.cpp calls/callbacks.cpp calls/devices.cpp calls/marshal.cpp calls/route.cpp
  calls/value_check.cpp changes/objections.cpp changes/reload.cpp changes/rescan.cpp changes/updater.cpp
  lifecycle/exit.cpp lifecycle/gate.cpp lifecycle/handles.cpp lifecycle/loader.cpp lifecycle/plugin.cpp
  lifecycle/providers.cpp lifecycle/retirement.cpp lifecycle/snapshot.cpp lifecycle/standing.cpp lifecycle/stop_order.cpp
  reports/environment.cpp reports/errors.cpp reports/problems.cpp reports/stats.cpp
  services/packing.cpp services/pool.cpp services/services.cpp services/settings.cpp services/tensor_memory.cpp)
lazyplug_add_unit(isolation isolation/briefing.cpp isolation/channel.cpp isolation/company.cpp isolation/isolated.cpp
  isolation/link.cpp isolation/pack.cpp isolation/proxies.cpp isolation/segments.cpp isolation/tensor_copy.cpp isolation/unpack.cpp
  isolation/worker_link.cpp)
# For this file alone, so that another prefix recompiles nothing else.
set_source_files_properties(search_path.cpp TARGET_DIRECTORY lazyplug PROPERTIES COMPILE_DEFINITIONS
  "LAZYPLUG_PLUGIN_SUBDIR=\"${LAZYPLUG_PLUGIN_SUBDIR}\";LAZYPLUG_INSTALL_PREFIX=\"${CMAKE_INSTALL_PREFIX}\"")
