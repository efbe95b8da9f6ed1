lazyplug_add_unit(manifest devices.cpp fields.cpp libraries.cpp literal.cpp names.cpp prescan.cpp reader.cpp records.cpp
  scanner.cpp schema.cpp signature.cpp skim.cpp syntax_error.cpp types.cpp version.cpp)
lazyplug_add_unit(toml toml.cpp)
