plugcheck_add_library(base SOURCES escape.cpp files.cpp json_writer.cpp terminal.cpp text.cpp)
target_compile_definitions(plugcheck_base PUBLIC PLUGCHECK_VERSION="${PROJECT_VERSION}")
