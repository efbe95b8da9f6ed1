plugcheck_add_library(manifests
  SOURCES budget_rules.cpp cycle_rules.cpp list_command.cpp manifest_rules.cpp manifest_subject.cpp
          plugin_graph.cpp plugin_set.cpp
  LINK plugcheck_explore plugcheck_report)
