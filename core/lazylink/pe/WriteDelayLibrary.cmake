# A script that reads LIBRARY, the import library of DLL, with NM. It writes two files:
#   OUTPUT.a    a delay-import library with the same functions, by way of DLLTOOL
#   OUTPUT.ld   a linker script that fails if the program needs one of the DLL's variables
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND "${NM}" --extern-only --defined-only "${LIBRARY}" OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
# Each import has a slot, named __imp_NAME. Only a function has code under its own name too.
string(REGEX MATCHALL " T [^\n]+" functions "${table}")
list(TRANSFORM functions REPLACE "^ T " "")
string(REGEX MATCHALL " __imp_[^\n]+" variables "${table}")
list(TRANSFORM variables REPLACE "^ __imp_" "")
if(functions)
  list(REMOVE_ITEM variables ${functions})
endif()

set(script "/* Written by lazyplug_link_lazily. */\n")
foreach(name IN LISTS variables)
  set(refusal "ASSERT(0, \"${name} is data in ${DLL}, which is linked lazily: reach it through a function, or use target_link_libraries\")")
  string(APPEND script "PROVIDE(\"${name}\" = ${refusal});\nPROVIDE(\"__imp_${name}\" = ${refusal});\n")
endforeach()
file(WRITE "${OUTPUT}.ld" "${script}")

list(TRANSFORM functions REPLACE ".+" "\"\\0\"\n")
file(WRITE "${OUTPUT}.def" "LIBRARY \"${DLL}\"\nEXPORTS\n" ${functions})
# dlltool makes symbols of the path that it is given, and passes it to the assembler unquoted.
cmake_path(GET OUTPUT PARENT_PATH folder)
cmake_path(GET OUTPUT FILENAME name)
execute_process(COMMAND "${DLLTOOL}" --input-def ${name}.def --output-delaylib ${name}.a WORKING_DIRECTORY "${folder}"
                COMMAND_ERROR_IS_FATAL ANY)
