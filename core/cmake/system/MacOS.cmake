# System.cmake says what these are for.

function(_lazyplug_library_affixes prefix_out suffix_out)
  set(${prefix_out} lib PARENT_SCOPE)
  set(${suffix_out} .dylib PARENT_SCOPE)
endfunction()

# The linker would insist on a plain name. A pattern leaves a missing entry point to the check, as on other systems.
function(_lazyplug_link_plugin target)
  target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_lazyplug_entr[y]" LINKER:-dead_strip_dylibs)
endfunction()

function(_lazyplug_no_undefined out)
  set(${out} "" PARENT_SCOPE)  # the linker does so unasked
endfunction()

function(_lazyplug_link_c_library target)
  target_link_options(${target} PRIVATE LINKER:-u,_lazyplug_open "LINKER:-exported_symbol,_lazyplug_*")
endfunction()
