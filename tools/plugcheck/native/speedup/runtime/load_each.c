// Loads libraries one by one, and prints a line for each: its milliseconds, or "failed" and why.
//
// Its arguments are their names. As a program it loads them all into one process, so each is timed without
// those before it. Preloaded into the stubbed program, it tries each in a child of its own, and ends before
// `main`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double Milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void Load(int number, const char* name) {
  const double start = Milliseconds();
  if (dlopen(name, RTLD_LAZY | RTLD_GLOBAL) != NULL) {
    dprintf(STDOUT_FILENO, "\nplugcheck %d %f\n", number, Milliseconds() - start);
  } else {
    dprintf(STDOUT_FILENO, "\nplugcheck %d failed: %s\n", number, dlerror());
  }
}

#ifdef PRELOADED
__attribute__((constructor)) static void TryEach(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(5);
      Load(i - 1, argv[i]);
      _exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) == child && status != 0)
      dprintf(STDOUT_FILENO, "\nplugcheck %d failed: it crashes or hangs\n", i - 1);
  }
  _exit(0);
}
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) Load(i - 1, argv[i]);
  _exit(0);
}
#endif
