file(READ flame_chart.html page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame_chart.html)
file(CONFIGURE OUTPUT flame_chart.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

plugcheck_add_library(importtime
  SOURCES budget.cpp command.cpp html_view.cpp json_view.cpp log.cpp profile.cpp text_view.cpp tree.cpp
  LINK plugcheck_report)
target_include_directories(plugcheck_importtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# The files share most of their headers, so one unit compiles in half the time.
set_target_properties(plugcheck_importtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
