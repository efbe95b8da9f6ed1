plugcheck_add_library(config SOURCES config.cpp config_table.cpp LINK plugcheck_base tomlplusplus::tomlplusplus)
