target_sources(lazyplug PRIVATE components.cpp cycle.cpp digraph.cpp reach.cpp)
