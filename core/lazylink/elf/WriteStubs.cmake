# A script that reads the shared library LIBRARY with READELF, and writes three files:
#   OUTPUT.c      a stub for each function, and the library's record under the name ID
#   OUTPUT.ld     a linker script that fails if the program needs one of the library's variables
#   OUTPUT.list   the symbols that a program must export, if it has them, as it would for a linked library
cmake_minimum_required(VERSION 3.25)

function(refuse why)
  message(FATAL_ERROR "lazyplug_link_lazily: ${ITEM} (${LIBRARY}) ${why}")
endfunction()

set(ENV{LC_ALL} C)
execute_process(COMMAND "${READELF}" --wide --dynamic --dyn-syms "${LIBRARY}" OUTPUT_VARIABLE table ERROR_QUIET)
if(NOT table MATCHES "Dynamic section")
  refuse("is not a shared library. If it is a linker script, name the library that it stands for.")
endif()
get_filename_component(soname "${LIBRARY}" NAME)
if(table MATCHES "Library soname: \\[([^\n]*)\\]")
  set(soname "${CMAKE_MATCH_1}")
endif()
if(NOT soname MATCHES "^[^\"\\]+$")
  refuse("has a quote or a backslash in its name. Link it with target_link_libraries.")
endif()

# Each row becomes "TYPE SECTION NAME@@VERSION". Versions that are not the default cannot be linked to.
string(REGEX REPLACE " +\\[[^]\n]*\\]" "" table "${table}")
string(REGEX MATCHALL "[A-Z_>0-9]+ +(GLOBAL|WEAK|UNIQUE|<OS specific>: 10) +[A-Z]+ +(UND|[0-9]+) [A-Za-z0-9_.$@]+" rows "${table}")
list(TRANSFORM rows REPLACE "^([^ ]+) .* ([^ ]+) ([^ ]+)$" "\\1 \\2 \\3")
set(exported ${rows})
list(FILTER rows EXCLUDE REGEX " UND |[^@]@[^@]+$| (_init|_fini|_end|_edata|_etext|_?_bss_.*__|__bss_start|__end__)(@|$)")
# The library's copies of the C++ library's templates: the program has its own, or gets them from there.
list(FILTER rows EXCLUDE REGEX " _Z(T[ISVT]|GV)?Z?N?K?(S[tabsiod]|9__gnu_cxx)")

set(functions ${rows})
list(FILTER functions INCLUDE REGEX "^(I?FUNC|10) ")
if(functions MATCHES " (malloc|dlopen|dlsym)[@;]" OR functions MATCHES " (malloc|dlopen|dlsym)$")
  refuse("replaces ${CMAKE_MATCH_1}, so it must be there from the start. Link it with target_link_libraries.")
endif()
list(TRANSFORM functions REPLACE "^[^ ]+ [^ ]+ ([^@]+)@*(.*)$" "\"lazyplug_stub ${ID}, \\1, \\1, \\2, 0\\\\n\"\n")
list(JOIN functions "" stubs)

set(variables ${rows})
list(FILTER variables EXCLUDE REGEX "^(I?FUNC|10) ")
list(TRANSFORM variables REPLACE "^[^ ]+ [^ ]+ ([^@]+).*$"
     "PROVIDE(\"\\1\" = ASSERT(0, \"\\1 is data in ${soname}, which is linked lazily: reach it through a function, or use target_link_libraries\"))")
list(JOIN variables ";\n" script)

list(TRANSFORM exported REPLACE "^[^ ]+ [^ ]+ ([^@]+).*$" "  \"\\1\"")
list(JOIN exported ";\n" exported)

file(READ "${CMAKE_CURRENT_LIST_DIR}/stubs.c.in" source)
string(CONFIGURE "${source}" source @ONLY)
file(WRITE "${OUTPUT}.ld" "${script}")
if(variables)
  file(APPEND "${OUTPUT}.ld" ";")
endif()
file(APPEND "${OUTPUT}.ld" "\n/* Written by lazyplug_link_lazily. */\n")
file(WRITE "${OUTPUT}.list" "{\n${exported};\n};\n")
file(WRITE "${OUTPUT}.c" "${source}")
