# What a build must know of its system. Each file in system/ defines the same functions:
#
#   _lazyplug_library_affixes(PREFIX SUFFIX)   sets those to what a manifest's `library_name` stands between
#   _lazyplug_link_plugin(TARGET)              makes a library export the entry point alone
#   _lazyplug_no_undefined(OUT)                sets it to the link option that refuses an undefined symbol
#   _lazyplug_link_c_library(TARGET)           makes a library export host.h alone

include_guard(GLOBAL)
if(WIN32)
  include("${CMAKE_CURRENT_LIST_DIR}/system/Windows.cmake")
elseif(APPLE)
  include("${CMAKE_CURRENT_LIST_DIR}/system/MacOS.cmake")
else()
  include("${CMAKE_CURRENT_LIST_DIR}/system/Linux.cmake")
endif()

# Sets `out` to the file that `library_name = "name"` means here.
function(_lazyplug_library_file out name)
  _lazyplug_library_affixes(prefix suffix)
  string(REGEX MATCH "^(.*/)?([^/]*)$" unused "${name}")
  set(${out} "${CMAKE_MATCH_1}${prefix}${CMAKE_MATCH_2}${suffix}" PARENT_SCOPE)
endfunction()
