#include <gtest/gtest.h>
#include <windows.h>

#include <cstdlib>

namespace lazyplug::test {
namespace {

// Exit kills the other threads, and then runs each DLL's destructors, which need the locks that they held.
TEST(WindowsDeathTest, ExitDoesNotHangWhileThreadsEnd) {
  auto exit_meanwhile = [] {
    const FARPROC start = GetProcAddress(LoadLibraryW(L"ending_threads.dll"), "StartAndEndThreads");
    reinterpret_cast<void (*)()>(start)();
    std::exit(7);
  };
  for (int i = 0; i < 40; ++i) EXPECT_EXIT(exit_meanwhile(), testing::ExitedWithCode(7), "^$");
}

}  // namespace
}  // namespace lazyplug::test
