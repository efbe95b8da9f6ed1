#define _GNU_SOURCE
#include "library.h"

#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

Large Integers(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  return (Large){{a * 10 + b, c * 10 + d, e * 10 + f, g * 10 + h, i}};
}

double Reals(double a, float b, double c, double d, double e, double f, double g, double h, long double i) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * (double)i;
}

WIDE Vector Vectors(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f, Vector g, Vector h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

double Variadic(int count, ...) {
  va_list numbers;
  va_start(numbers, count);
  double sum = 0;
  while (count-- > 0) sum = sum * 2 + va_arg(numbers, double);
  va_end(numbers);
  return sum;
}

int Errno(void) { return errno; }

static volatile int ready;
int IsReady(void) { return ready; }

int Old(void) { return 1; }
int New(void) { return 2; }
__asm__(".symver Old, Versioned@V1\n.symver New, Versioned@@V2");

// It is slow, calls its own library, and spoils what a first call must keep.
__attribute__((constructor)) static void Start(void) {
  usleep(30000);
  ready = 1 + IsReady();
  errno = EBADF;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroall" ::: "memory");
#else
  __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7\nmovi v\\n\\().2d, #0\n.endr" ::: "memory");
#endif
}
