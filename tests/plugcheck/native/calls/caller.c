// Makes each kind of first call in a child of its own, and prints the results.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "library.h"

static void CallIntegers(void) {
  const Large large = Integers(1, 2, 3, 4, 5, 6, 7, 8, 9);
  for (int i = 0; i < 5; ++i) printf("%ld ", large.words[i]);
}

static void CallReals(void) { printf("%g", Reals(1, 2, 3, 4, 5, 6, 7, 8, 9)); }

WIDE static void CallWide(void) {
  enum { kLanes = sizeof(Vector) / sizeof(double) };
  Vector v[8];
  for (int i = 0; i < 8 * kLanes; ++i) v[i / kLanes][i % kLanes] = i;
  const Vector sum = Vectors(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
  for (int i = 0; i < kLanes; ++i) printf("%g ", sum[i]);
}

static void CallVectors(void) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx")) return;
#endif
  CallWide();
}

static void CallVariadic(void) { printf("%g", Variadic(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.)); }

static void CallWithErrno(void) {
  errno = EDOM;
  printf("%d", Errno() == EDOM);
}

static void CallVersioned(void) { printf("%d", Versioned()); }

static void* Ask(void* answer) {
  *(int*)answer = IsReady();
  return NULL;
}

static void CallFromThreads(void) {
  pthread_t threads[16];
  int answers[16];
  for (int i = 0; i < 16; ++i) {
    pthread_create(&threads[i], NULL, Ask, &answers[i]);
    if (i >= 8) usleep(2000);  // half race for the load, and half arrive during the constructor
  }
  for (int i = 0; i < 16; ++i) {
    pthread_join(threads[i], NULL);
    printf("%d", answers[i]);
  }
}

static void InChild(void (*call)(void)) {
  fflush(stdout);
  if (fork() == 0) {
    call();
    exit(0);
  }
  int status = 0;
  wait(&status);
  printf(" -> %d\n", status);
}

static void PrintReady(void) { printf("%d", IsReady()); }

static void ForkDuringLoad(void) {
  pthread_t thread;
  int answer = 0;
  pthread_create(&thread, NULL, Ask, &answer);
  usleep(10000);
  InChild(PrintReady);
  pthread_join(thread, NULL);
}

static volatile int seen_by_handler = -1;
static void Handle(int number) { seen_by_handler = number == SIGALRM && IsReady(); }

static void SignalDuringLoad(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = Handle}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
  PrintReady();
  while (seen_by_handler < 0) usleep(1000);
  printf("%d", seen_by_handler);
}

int main(int argc, char** argv) {
  void (*const calls[])(void) = {CallIntegers,    CallReals,      CallVectors,
                                 CallVariadic,    CallWithErrno,  CallVersioned,
                                 CallFromThreads, ForkDuringLoad, SignalDuringLoad};
  if (argc > 1) return puts(argv[1]) < 0;
  for (size_t i = 0; i < sizeof calls / sizeof *calls; ++i) InChild(calls[i]);
}
