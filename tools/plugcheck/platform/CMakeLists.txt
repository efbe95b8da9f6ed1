if(WIN32)
  plugcheck_add_library(platform SOURCES windows/child.cpp windows/folders.cpp windows/glob.cpp windows/memory_use.cpp
    windows/process.cpp windows/programs.cpp windows/python.cpp windows/stack.cpp windows/streams.cpp windows/text.cpp
    windows/writing.cpp)
  target_link_options(plugcheck_platform INTERFACE LINKER:--stack,8388608)
  return()
endif()

set(system linux)
if(APPLE)
  set(system macos)
endif()
plugcheck_add_library(platform LINK Threads::Threads SOURCES
  posix/child.cpp posix/folders.cpp posix/programs.cpp posix/stack.cpp posix/streams.cpp posix/text.cpp posix/writing.cpp
  ${system}/dialect.cpp ${system}/memory_use.cpp ${system}/python.cpp)
if(APPLE)
  target_link_libraries(plugcheck_platform PRIVATE iconv)
endif()
