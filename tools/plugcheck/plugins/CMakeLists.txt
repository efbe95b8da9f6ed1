# The templates are kept as ordinary files and compiled in as strings.
set(entries "")
foreach(template CMakeLists.txt NAME.c NAME.cpp NAME.toml README.md gitignore pyproject.toml
                 python/README.md python/__init__.py python/pyproject.toml)
  file(READ templates/${template}.in text)
  string(APPEND entries "{\"${template}\", R\"template(${text})template\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${template}.in)
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@entries@" @ONLY)

plugcheck_add_library(plugins SOURCES manifest_subject.cpp plugin_graph.cpp plugin_set.cpp scaffold.cpp stub.cpp
  LINK plugcheck_report)
plugcheck_add_library(manifest_rules
  SOURCES load_trial.cpp rules/budget_rules.cpp rules/cycle_rules.cpp rules/index_rules.cpp rules/load_rules.cpp
          rules/manifest_rules.cpp
  LINK plugcheck_plugins)
if(LINUX)
  set(library_rules rules/elf_rules.cpp)
else()
  set(library_rules rules/library_file_rules.cpp)
endif()
plugcheck_add_library(library_rules SOURCES rules/library_findings.cpp ${library_rules}
  LINK plugcheck_native plugcheck_plugins)
plugcheck_add_library(module_rules SOURCES python_scope.cpp python_source.cpp rules/module_rules.cpp
  LINK plugcheck_plugins plugcheck_python_package)
