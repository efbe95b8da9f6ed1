cmake_minimum_required(VERSION 3.25)
project(mylib_extras LANGUAGES C)

find_package(lazyplug CONFIG REQUIRED)
# mylib searches every folder in mylib_plugins/. Name yours after your wheel.
lazyplug_add_plugin(schedule MANIFEST schedule.toml SOURCES schedule.c DESTINATION mylib_plugins/mylib_extras)
