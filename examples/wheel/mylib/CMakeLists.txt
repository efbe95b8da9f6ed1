cmake_minimum_required(VERSION 3.25)
project(mylib LANGUAGES CXX)

find_package(lazyplug CONFIG REQUIRED)
lazyplug_add_plugin(fused MANIFEST plugins/fused.toml SOURCES plugins/fused.cpp DESTINATION mylib/ops)
