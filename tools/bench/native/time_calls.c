// Prints the nanoseconds of a warm call into a shared library. With an argument it makes no call.
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <time.h>

long Next(long number);

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(int argc, char** argv) {
  enum { kCalls = 2000000, kRounds = 25 };
  if (argc > 1) return puts(argv[1]) < 0;
  double best = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    const double start = Now();
    for (long count = 0; count < kCalls;) count = Next(count);
    const double each = (Now() - start) / kCalls;
    if (each < best) best = each;
  }
  printf("%f\n", best);
}
