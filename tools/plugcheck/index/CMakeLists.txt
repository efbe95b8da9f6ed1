plugcheck_add_library(index SOURCES command.cpp stale_rule.cpp LINK plugcheck_manifests)
