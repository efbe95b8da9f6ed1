# The templates are kept as ordinary files and compiled in as strings.
set(entries "")
foreach(template CMakeLists.txt NAME.c NAME.cpp NAME.toml README.md gitignore pyproject.toml)
  file(READ templates/${template}.in text)
  string(APPEND entries "{\"${template}\", R\"template(${text})template\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${template}.in)
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@entries@" @ONLY)

plugcheck_add_library(scaffold SOURCES command.cpp LINK plugcheck_base)
target_include_directories(plugcheck_scaffold PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
