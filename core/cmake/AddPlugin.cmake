# lazyplug_add_plugin(<target> MANIFEST <dir/NAME.toml> SOURCES <file>...
#                     [OUTPUT_DIRECTORY <dir>] [DESTINATION <dir>] [COMPONENT <name>] [STATIC | DEVICE <name>] [CHECK])
#
# Builds the manifest's library and each of its [[variants]] for this architecture, exporting the entry point
# alone, and stages them with the manifest in OUTPUT_DIRECTORY (default: plugins/ in the project's build tree).
# With DESTINATION they are installed there. The variants take on the sources, definitions, options, include
# directories, libraries, run paths, standards and dependencies of <target>, also those added later.
#
# With STATIC, <target> is instead a static library of the portable code. Link it, include
# <lazyplug/builtin/NAME.hpp>, and put lazyplug::builtin::NAME_plugin in Options::builtin.
#
# With DEVICE, <target> is instead the library of the manifest's [devices.<name>]. Give it the same folders.
#
# With CHECK, the build fails on an undefined symbol, and on a manifest that disagrees with the code.

include("${CMAKE_CURRENT_LIST_DIR}/CpuFlags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ReadManifest.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/System.cmake")

function(lazyplug_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;CHECK" "MANIFEST;OUTPUT_DIRECTORY;DESTINATION;COMPONENT;DEVICE" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_MANIFEST OR NOT arg_SOURCES OR (arg_STATIC AND arg_DEVICE)
     OR "DEVICE" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: lazyplug_add_plugin(${target} MANIFEST <NAME.toml> SOURCES <file>... "
                        "[OUTPUT_DIRECTORY <dir>] [DESTINATION <dir>] [COMPONENT <name>] [STATIC | DEVICE <name>] [CHECK])")
  endif()
  get_filename_component(manifest "${arg_MANIFEST}" ABSOLUTE)
  get_filename_component(name "${manifest}" NAME_WLE)
  if(NOT EXISTS "${manifest}" OR NOT manifest MATCHES "/[a-z][a-z0-9_]*\\.toml$")
    message(FATAL_ERROR "lazyplug_add_plugin(${target}): ${manifest} must exist and be called NAME.toml, "
                        "with the plugin's name in lower-case letters, digits and underscores.")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest}")
  if(arg_STATIC)
    file(STRINGS "${manifest}" may_be_python REGEX "python")
    if(may_be_python)
      _lazyplug_read_manifest("${manifest}" ${name})  # which refuses a plugin in Python
    endif()
    _lazyplug_add_builtin(${target} ${name} "${manifest}" ${arg_SOURCES})
    if(arg_CHECK)
      _lazyplug_check_builtin(${target} ${name} "${manifest}")
    endif()
    return()
  endif()

  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/plugins")
  endif()
  get_filename_component(stage "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  set(component "")
  if(arg_COMPONENT)
    set(component COMPONENT ${arg_COMPONENT})
  endif()
  if(arg_DEVICE)
    _lazyplug_add_device(${target} ${name} "${manifest}" "${arg_DEVICE}" ${arg_SOURCES})
    return()
  endif()
  configure_file("${manifest}" "${stage}/${name}.toml" COPYONLY)
  if(arg_DESTINATION)
    install(FILES "${manifest}" DESTINATION "${arg_DESTINATION}" ${component})
  endif()

  _lazyplug_read_manifest("${manifest}" ${name})
  _lazyplug_add_library(${target} "${manifest_library}" ${arg_SOURCES})
  if(arg_CHECK)
    _lazyplug_check(${target} ${target} "${manifest}")
  endif()
  foreach(index IN LISTS manifest_variants)
    _lazyplug_cpu_options(options "${manifest}" ${manifest_variant_${index}_cpu})
    if(NOT options)
      continue()
    endif()
    set(variant ${target}_variant${index})
    # A unity build adds its generated file to the sources, and the variant gets one of its own.
    _lazyplug_add_library(${variant} "${manifest_variant_${index}_library}"
                          "$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,EXCLUDE,/Unity/unity_>")
    foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_DIRECTORIES
                     LINK_LIBRARIES LINK_OPTIONS)
      set_property(TARGET ${variant} PROPERTY ${property} "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${property}>>")
    endforeach()
    target_compile_options(${variant} PRIVATE ${options})
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _lazyplug_finish_variant ${target} ${variant})")
  endforeach()
endfunction()

# The plugin's own target stages and installs the manifest.
function(_lazyplug_add_device target name manifest device)
  unset(manifest_device_${device}_library)
  _lazyplug_read_manifest("${manifest}" ${name})
  if(NOT DEFINED manifest_device_${device}_library)
    message(FATAL_ERROR "${manifest} names no library for the device of ${target}. Add these lines to it:\n"
                        " [devices.${device}]\n library_name = \"${name}.${device}\"\n functions = [...]")
  endif()
  _lazyplug_add_library(${target} "${manifest_device_${device}_library}" ${ARGN})
  if(arg_CHECK)
    _lazyplug_check(${target} ${target} "${manifest}" ${device})
  endif()
endfunction()

# At the end of the directory, for the properties that take no generator expressions.
function(_lazyplug_finish_variant target variant)
  foreach(property BUILD_RPATH BUILD_RPATH_USE_ORIGIN BUILD_WITH_INSTALL_RPATH C_EXTENSIONS C_STANDARD CXX_EXTENSIONS
                   CXX_STANDARD INSTALL_RPATH INSTALL_RPATH_USE_LINK_PATH INTERPROCEDURAL_OPTIMIZATION)
    get_target_property(value ${target} ${property})
    if(NOT value STREQUAL "value-NOTFOUND")
      set_property(TARGET ${variant} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  get_target_property(prerequisites ${target} MANUALLY_ADDED_DEPENDENCIES)
  list(FILTER prerequisites EXCLUDE REGEX "^${target}_variant[0-9]+$")
  if(prerequisites)
    add_dependencies(${variant} ${prerequisites})
  endif()
  add_dependencies(${target} ${variant})
endfunction()

# Reads `stage`, `component` and `arg_DESTINATION` from its caller.
function(_lazyplug_add_library target library)
  get_filename_component(folder "${library}" DIRECTORY)
  get_filename_component(file "${library}" NAME)
  add_library(${target} MODULE ${ARGN})
  # The generator expression keeps multi-configuration generators from adding a folder.
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${file}" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "$<1:${stage}/${folder}>"
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  _lazyplug_configurations(configurations)
  foreach(configuration IN LISTS configurations)  # the manifest alone says where the library is
    set_property(TARGET ${target} PROPERTY ${configuration}_POSTFIX)
    set_property(TARGET ${target} PROPERTY LIBRARY_OUTPUT_DIRECTORY_${configuration})
  endforeach()
  _lazyplug_link_headers(${target})
  _lazyplug_link_plugin(${target})
  if(arg_DESTINATION)
    install(TARGETS ${target} LIBRARY DESTINATION "${arg_DESTINATION}/${folder}" ${component})
  endif()
endfunction()

function(_lazyplug_add_builtin target name manifest)
  file(READ "${manifest}" hex HEX)
  file(SIZE "${manifest}" manifest_size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped_manifest "${hex}")
  set(include_dir "${CMAKE_CURRENT_BINARY_DIR}/${target}_include")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/builtin.hpp.in" "${include_dir}/lazyplug/builtin/${name}.hpp" @ONLY)
  add_library(${target} STATIC ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE LAZYPLUG_STATIC)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${include_dir}>")
  _lazyplug_link_headers(${target})
endfunction()

function(_lazyplug_configurations out)
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" names)
  set(${out} ${names} PARENT_SCOPE)
endfunction()

# target_link_libraries would oblige the project to use the same form of it, with PRIVATE or without.
function(_lazyplug_link_headers target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES lazyplug::plugin)
endfunction()

# Checks `module`, whose code is that of `target`, each time that it is linked. A device's name may follow.
function(_lazyplug_check module target manifest)
  # A sanitizer's runtime is missing until the host brings it, so such a library neither links alone nor loads.
  set(flags "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS} ${CMAKE_C_COMPILER_ARG1} ${CMAKE_CXX_COMPILER_ARG1}")
  _lazyplug_configurations(configurations)
  foreach(configuration IN LISTS configurations)
    string(APPEND flags " ${CMAKE_C_FLAGS_${configuration}} ${CMAKE_CXX_FLAGS_${configuration}}")
  endforeach()
  if(flags MATCHES "-fsanitize=")
    return()
  endif()
  set(sanitized "$<BOOL:$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,-fsanitize=>>")

  _lazyplug_no_undefined(option)
  target_link_options(${module} PRIVATE "$<$<NOT:${sanitized}>:${option}>")
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  set_property(TARGET ${module} APPEND PROPERTY LINK_DEPENDS "${manifest}")
  add_dependencies(${module} lazyplug::check_plugin)
  add_custom_command(TARGET ${module} POST_BUILD VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "$<IF:${sanitized},${CMAKE_COMMAND};-E;true,$<TARGET_FILE:lazyplug::check_plugin>>"
            "${manifest}" "$<TARGET_FILE:${module}>" ${ARGN})
endfunction()

# A static library cannot be asked, so it is also linked into a module that nothing else uses.
function(_lazyplug_check_builtin target name manifest)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_check")
  set(source "${folder}/entry.c")
  if(CMAKE_CXX_COMPILER_LOADED)
    set(source "${folder}/entry.cpp")
  endif()
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <lazyplug/plugin.h>
LAZYPLUG_DETAIL_EXTERN const lazyplug_plugin* lazyplug_entry_@name@(void);
LAZYPLUG_ENTRY(@name@) { return lazyplug_entry_@name@(); }
]])
  add_library(${target}_check MODULE "${source}")
  set_target_properties(${target}_check PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}")
  target_link_libraries(${target}_check PRIVATE ${target} lazyplug::plugin)
  _lazyplug_check(${target}_check ${target} "${manifest}")
endfunction()
