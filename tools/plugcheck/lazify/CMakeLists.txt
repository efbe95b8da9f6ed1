plugcheck_add_library(lazify
  SOURCES command.cpp definitions.cpp edits.cpp impact.cpp own_code.cpp plan.cpp rewrite.cpp side_effects.cpp star_names.cpp
          summary.cpp
  LINK plugcheck_python)
# The files share most of their headers, so one unit compiles in half the time.
set_target_properties(plugcheck_lazify PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
