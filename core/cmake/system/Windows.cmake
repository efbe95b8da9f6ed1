# System.cmake says what these are for.

function(_lazyplug_library_affixes prefix_out suffix_out)
  set(${prefix_out} "" PARENT_SCOPE)
  set(${suffix_out} .dll PARENT_SCOPE)
endfunction()

# LAZYPLUG_ENTRY exports the entry point, and then the linker exports nothing of its own accord.
function(_lazyplug_link_plugin target)
  if(MINGW)  # its runtime's DLLs are on PATH at best, where no plugin's DLLs are looked for
    target_link_options(${target} PRIVATE -static)
  endif()
  add_custom_command(TARGET ${target} PRE_LINK VERBATIM COMMAND "${CMAKE_COMMAND}" "-Dlibrary=$<TARGET_FILE:${target}>"
                     -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/MoveAside.cmake")
endfunction()

function(_lazyplug_no_undefined out)
  set(${out} "" PARENT_SCOPE)  # a DLL can have none
endfunction()

function(_lazyplug_link_c_library target)
  set(header "${PROJECT_SOURCE_DIR}/core/include/lazyplug/host.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX MATCHALL "\nLAZYPLUG_DETAIL_API[^(]*" names "${text}")
  list(TRANSFORM names REPLACE ".*[ \n*]" "")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\n${names}\n")
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/exports.def")
  set_target_properties(${target} PROPERTIES PREFIX "" ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endfunction()
