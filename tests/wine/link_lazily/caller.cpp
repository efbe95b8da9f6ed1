// Usage: calls, or: try LIBRARY...
#include <lazyplug/lazy_link.h>
#include <windows.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

extern "C" {
__declspec(dllimport) double Reals(double, float, double, double, double, float, double, double);
int Integers(int, int, int, int, int, int);
int Parse(const char* text);
int Twice(int n);
}

namespace {

std::atomic<int> sum;

void PrintLoaded() {
  std::printf("loaded: %d %d\n", GetModuleHandleA("libparse.dll") != nullptr,
              GetModuleHandleA("libbase.dll") != nullptr);
}

void MakeFirstCalls() {
  errno = ERANGE;
  SetLastError(ERROR_SEEK);
  const double reals = Reals(1, 2, 3, 4, 5, 6, 7, 8);
  const bool kept[] = {GetLastError() == ERROR_SEEK, errno == ERANGE};
  std::printf("reals: %.0f\nintegers: %d\nerrors: %d %d\n", reals, Integers(1, 2, 3, 4, 5, 6), kept[0],
              kept[1]);

  HANDLE threads[8];
  for (HANDLE& thread : threads)
    thread = CreateThread(nullptr, 0, [](void*) -> DWORD { return sum += Twice(21); }, nullptr, 0, nullptr);
  WaitForMultipleObjects(8, threads, TRUE, INFINITE);
  std::printf("threads: %d\n", sum.load());

  try {
    Parse("x");
  } catch (const std::exception&) {
    std::puts("caught");
  }
}

}  // namespace

int main(int count, char** arguments) {
  PrintLoaded();
  if (std::strcmp(arguments[1], "calls") == 0) return MakeFirstCalls(), 0;
  for (int i = 2; i < count; ++i) std::printf("%d\n", lazyplug_try_load(arguments[i]));
  PrintLoaded();
}
