plugcheck_add_library(support SOURCES escape.cpp files.cpp paths.cpp rules.cpp terminal.cpp text.cpp writer.cpp
  LINK plugcheck_platform)
target_compile_definitions(plugcheck_support PUBLIC PLUGCHECK_VERSION="${PROJECT_VERSION}")

plugcheck_add_library(config SOURCES config.cpp config_table.cpp toml_versions.cpp LINK plugcheck_support)
