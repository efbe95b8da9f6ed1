# lazyplug_add_plugin(<target> MANIFEST <dir/NAME.toml> SOURCES <file>...
#                     [OUTPUT_DIRECTORY <dir>] [DESTINATION <dir>] [COMPONENT <name>] [STATIC])
#
# Builds the manifest's library and each of its [[variants]] for this architecture, exporting the entry point
# alone, and stages them with the manifest in OUTPUT_DIRECTORY (default: plugins/ in the project's build tree).
# With DESTINATION they are installed there. The variants take on the sources, definitions, options, include
# directories, libraries, run paths, standards and dependencies of <target>, also those added later.
#
# With STATIC, <target> is instead a static library of the portable code. Link it, include
# <lazyplug/builtin/NAME.hpp>, and put lazyplug::builtin::NAME_plugin in Options::builtin.

include("${CMAKE_CURRENT_LIST_DIR}/CpuFlags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ReadManifest.cmake")

function(lazyplug_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC" "MANIFEST;OUTPUT_DIRECTORY;DESTINATION;COMPONENT" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_MANIFEST OR NOT arg_SOURCES)
    message(FATAL_ERROR "Usage: lazyplug_add_plugin(${target} MANIFEST <NAME.toml> SOURCES <file>... "
                        "[OUTPUT_DIRECTORY <dir>] [DESTINATION <dir>] [COMPONENT <name>] [STATIC])")
  endif()
  get_filename_component(manifest "${arg_MANIFEST}" ABSOLUTE)
  get_filename_component(name "${manifest}" NAME_WLE)
  if(NOT EXISTS "${manifest}" OR NOT manifest MATCHES "/[a-z][a-z0-9_]*\\.toml$")
    message(FATAL_ERROR "lazyplug_add_plugin(${target}): ${manifest} must exist and be called NAME.toml, "
                        "with the plugin's name in lower-case letters, digits and underscores.")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest}")
  if(arg_STATIC)
    _lazyplug_add_builtin(${target} ${name} "${manifest}" ${arg_SOURCES})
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
  configure_file("${manifest}" "${stage}/${name}.toml" COPYONLY)
  if(arg_DESTINATION)
    install(FILES "${manifest}" DESTINATION "${arg_DESTINATION}" ${component})
  endif()

  _lazyplug_read_manifest("${manifest}" ${name})
  _lazyplug_add_library(${target} "${manifest_library}" ${arg_SOURCES})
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
  set(map "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  add_library(${target} MODULE ${ARGN})
  # The generator expression keeps multi-configuration generators from adding a folder.
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${file}" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "$<1:${stage}/${folder}>"
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS "${map}")
  target_link_libraries(${target} PRIVATE lazyplug::plugin)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${map}" LINKER:--as-needed)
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
  target_link_libraries(${target} PRIVATE lazyplug::plugin)
endfunction()
