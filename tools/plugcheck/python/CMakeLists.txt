plugcheck_add_library(python_syntax SOURCES
  syntax/bindings.cpp syntax/import_statements.cpp syntax/parse_expressions.cpp syntax/parse_statements.cpp syntax/source.cpp
  syntax/tokenizer.cpp syntax/tree.cpp)
# The parser's functions are small and call each other for every token, so they must inline across files.
set_target_properties(plugcheck_python_syntax PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

plugcheck_add_library(python LINK plugcheck_python_syntax plugcheck_report Threads::Threads SOURCES
  package/directory.cpp package/layout.cpp package/module_names.cpp package/package.cpp)
set_target_properties(plugcheck_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
