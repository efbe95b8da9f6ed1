# Windows' own delay loading, with a hook of ours that finds the DLL and reports what is missing.

# An import library holds the name of its DLL as text. The result is empty for any other file.
function(_lazyplug_dll_of result path)
  set(${result} "" PARENT_SCOPE)
  if(NOT EXISTS "${path}" OR NOT path MATCHES "\\.(a|lib|Lib|LIB)$")
    return()
  endif()
  file(STRINGS "${path}" marks LIMIT_COUNT 1 REGEX "__IMPORT_DESCRIPTOR_|_iname$")
  file(STRINGS "${path}" names REGEX "^[^/\\]+\\.[Dd][Ll][Ll]$")
  list(REMOVE_DUPLICATES names)
  list(LENGTH names count)
  if(marks AND count EQUAL 1)
    set(${result} "${names}" PARENT_SCOPE)
  endif()
endfunction()

function(_lazyplug_is_shared result path)
  _lazyplug_dll_of(dll "${path}")
  set(${result} "${dll}" PARENT_SCOPE)
endfunction()

function(_lazyplug_add_stubs lazy item library file)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(NOT TARGET lazyplug_lazy_loader)
    _lazyplug_add_lazy_loader("${here}/load.c" "${here}/keep_floats.c")
  endif()
  if(IS_ABSOLUTE "${file}")
    _lazyplug_dll_of(dll "${file}")
    set(library "${file}")
  else()
    set(dll "$<TARGET_FILE_NAME:${library}>")
    set(file "$<TARGET_LINKER_FILE:${library}>")
  endif()
  _lazyplug_lazy_name(id "${item}/${library}/stubs")
  _lazyplug_add_record(${lazy} ${id} "${item}" "${here}/record.c")
  target_compile_definitions(${id} PRIVATE "DLL=\"${dll}\"")

  if(MSVC OR CMAKE_C_SIMULATE_ID STREQUAL "MSVC" OR CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
    target_link_libraries(${lazy} INTERFACE "${library}" delayimp)
    target_link_options(${lazy} INTERFACE "LINKER:/DELAYLOAD:${dll}" LINKER:/INCLUDE:${id} LINKER:/INCLUDE:lazyplug_try_load)
    return()
  endif()
  target_link_options(${lazy} INTERFACE LINKER:--undefined=${id},--undefined=lazyplug_try_load)
  execute_process(COMMAND "${CMAKE_DLLTOOL}" --help OUTPUT_VARIABLE help ERROR_QUIET)
  if(help MATCHES "--output-delaylib")
    _lazyplug_add_delay_library(${lazy} ${id} "${item}" "${dll}" "${file}")
  else()  # LLVM's tools, whose linker does it all
    target_link_libraries(${lazy} INTERFACE "${library}")
    target_link_options(${lazy} INTERFACE "LINKER:--delayload=${dll}")
    set_target_properties(${id} lazyplug_lazy_loader PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  endif()
endfunction()

# GNU's linker needs another import library, which dlltool makes.
function(_lazyplug_add_delay_library lazy id item dll file)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteDelayLibrary.cmake")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${id}_delay")
  add_custom_command(OUTPUT "${output}.a" "${output}.ld"
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DDLLTOOL=${CMAKE_DLLTOOL}" "-DLIBRARY=${file}" "-DDLL=${dll}"
            "-DOUTPUT=${output}" -P "${script}"
    DEPENDS "${file}" "${script}" COMMENT "Writing a delay-import library for ${item}" VERBATIM)
  target_sources(${id} PRIVATE "${output}.ld")  # so that it is written first
  target_link_libraries(${lazy} INTERFACE "${output}.a")
  target_link_options(${lazy} INTERFACE "${output}.ld"
    LINKER:--wrap=__delayLoadHelper2,--undefined=__wrap___delayLoadHelper2
    # A DLL that marks no exports would export these too.
    "LINKER:--exclude-libs=${id}_delay.a:$<TARGET_FILE_NAME:${id}>:$<TARGET_FILE_NAME:lazyplug_lazy_loader>")
endfunction()
