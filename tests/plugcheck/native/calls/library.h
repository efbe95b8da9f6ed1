// A library whose functions take arguments in every kind of register. caller.c makes the first call of each.
#pragma once

typedef struct Large {
  long words[5];
} Large;

#if defined(__x86_64__)
#define WIDE __attribute__((target("avx")))
typedef double Vector __attribute__((vector_size(32)));
#else
#define WIDE
typedef double Vector __attribute__((vector_size(16)));
#endif

Large Integers(long a, long b, long c, long d, long e, long f, long g, long h, long i);
double Reals(double a, float b, double c, double d, double e, double f, double g, double h, long double i);
WIDE Vector Vectors(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f, Vector g, Vector h);
double Variadic(int count, ...);
int Errno(void);
int IsReady(void);
int Versioned(void);
