lazyplug_add_unit(graph components.cpp cycle.cpp digraph.cpp)
lazyplug_add_unit(graph_advice cut.cpp reach.cpp)
