target_sources(lazyplug PRIVATE fields.cpp literal.cpp names.cpp prescan.cpp reader.cpp schema.cpp signature.cpp
  syntax_error.cpp types.cpp version.cpp)
