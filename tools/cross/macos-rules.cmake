# CMake knows of run paths only where it can ask macOS for its version. A toolchain file is read too early to tell it.
set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
