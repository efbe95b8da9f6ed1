# Linux has no delay loading, so the program gets stubs of ours in place of the library.

function(_lazyplug_is_shared result path)
  string(REGEX MATCH "\\.so(\\.[^/]*)?$" suffix "${path}")
  set(${result} "${suffix}" PARENT_SCOPE)
endfunction()

function(_lazyplug_add_stubs lazy item library file)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR NOT CMAKE_READELF)
    message(FATAL_ERROR "lazyplug_link_lazily: linking ${item} needs a toolchain for ELF, with readelf.")
  endif()
  if(NOT TARGET lazyplug_lazy_loader)
    _lazyplug_add_lazy_loader("${here}/linked.c" "${here}/load.c" "${here}/trampoline.c")
    target_link_libraries(lazyplug_lazy_loader PRIVATE ${CMAKE_DL_LIBS} -pthread)
  endif()

  _lazyplug_lazy_name(stubs "${item}/${library}/stubs")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${stubs}")
  add_custom_command(OUTPUT "${output}.c" "${output}.ld" "${output}.list"
    COMMAND "${CMAKE_COMMAND}" "-DREADELF=${CMAKE_READELF}" "-DLIBRARY=${file}" "-DITEM=${item}" -DID=${stubs}
            "-DOUTPUT=${output}" -P "${here}/WriteStubs.cmake"
    DEPENDS "${file}" "${here}/WriteStubs.cmake" "${here}/stubs.c.in"
    COMMENT "Writing stubs for ${library}" VERBATIM)
  _lazyplug_add_lazy_code(${stubs} "${output}.c")
  target_include_directories(${stubs} PRIVATE "${here}")
  target_link_libraries(${stubs} PUBLIC lazyplug_lazy_loader)
  target_link_libraries(${lazy} INTERFACE ${stubs})
  target_link_options(${lazy} INTERFACE "LINKER:--undefined=${stubs}" "${output}.ld"
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:SHELL:-Xlinker \"--dynamic-list=${output}.list\">")
  # For the run path, which CMake makes from the link directories.
  if(IS_ABSOLUTE "${file}")
    get_filename_component(folder "${file}" DIRECTORY)
  else()
    set(folder "$<TARGET_FILE_DIR:${library}>")
  endif()
  target_link_directories(${lazy} INTERFACE "${folder}")
endfunction()
