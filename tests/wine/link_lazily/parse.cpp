#include <windows.h>

#include <cerrno>
#include <stdexcept>

extern "C" {
int Twice(int n);

__declspec(dllexport) int parse_count;

__declspec(dllexport) double Reals(double a, float b, double c, double d, double e, float f, double g,
                                   double h) {
  return a + 1e1 * b + 1e2 * c + 1e3 * d + 1e4 * e + 1e5 * f + 1e6 * g + 1e7 * h;
}

__declspec(dllexport) int Integers(int a, int b, int c, int d, int e, int f) {
  return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}

__declspec(dllexport) int Parse(const char* text) {
  if (*text != '4') throw std::invalid_argument(text);
  return Twice(21);
}

// It spoils what a first call must keep.
BOOL WINAPI DllMain(HINSTANCE, DWORD, void*) {
  __asm__ volatile("pxor %%xmm0, %%xmm0; pxor %%xmm1, %%xmm1; pxor %%xmm2, %%xmm2; pxor %%xmm3, %%xmm3" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3");
  errno = EDOM;
  SetLastError(ERROR_BUSY);
  return TRUE;
}
}
