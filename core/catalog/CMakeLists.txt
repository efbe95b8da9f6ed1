target_sources(lazyplug PRIVATE catalog.cpp entry.cpp index/bytes.cpp index/keyed_file.cpp index/record.cpp
  index/writer.cpp listed_source.cpp resolver.cpp trusted_source.cpp verdicts.cpp)
