target_sources(lazyplug PRIVATE components.cpp cut.cpp cycle.cpp digraph.cpp reach.cpp)
