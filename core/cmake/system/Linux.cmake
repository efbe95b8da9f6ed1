# System.cmake says what these are for.

function(_lazyplug_library_affixes prefix_out suffix_out)
  set(${prefix_out} lib PARENT_SCOPE)
  set(${suffix_out} .so PARENT_SCOPE)
endfunction()

function(_lazyplug_export_as target map)
  set(map "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${map}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${map}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${map}" LINKER:--as-needed)
endfunction()

function(_lazyplug_link_plugin target)
  _lazyplug_export_as(${target} plugin.map)
endfunction()

function(_lazyplug_no_undefined out)
  set(${out} LINKER:--no-undefined PARENT_SCOPE)
endfunction()

function(_lazyplug_link_c_library target)
  _lazyplug_export_as(${target} host.map)
  target_link_options(${target} PRIVATE LINKER:--undefined=lazyplug_open LINKER:-z,nodelete)
endfunction()
