target_sources(lazyplug PRIVATE literal.cpp names.cpp prescan.cpp reader.cpp signature.cpp types.cpp
  version.cpp)
