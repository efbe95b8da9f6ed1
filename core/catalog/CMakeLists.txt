lazyplug_add_unit(catalog catalog.cpp entry.cpp index/bytes.cpp index/cache.cpp index/keyed_file.cpp index/record.cpp
  listed_source.cpp resolver.cpp second_look.cpp trusted_source.cpp verdicts.cpp)
# Hosts do not link it.
lazyplug_add_unit(index_writer index/writer.cpp)
