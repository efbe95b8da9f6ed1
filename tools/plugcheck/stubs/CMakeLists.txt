plugcheck_add_library(stubs SOURCES command.cpp stub.cpp LINK plugcheck_manifests)
