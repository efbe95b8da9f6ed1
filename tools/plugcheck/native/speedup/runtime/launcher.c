// The program that `speedup` writes. It becomes the original program, with two more variables in its
// environment: they put the stubs in the place of the libraries that can wait. redirect.c takes them out
// again.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "linker_cache.h"
#include "plan.h"

static const char* const kLinkerVariables[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT", "GLIBC_TUNABLES",
                                               "LD_HWCAP_MASK"};

static bool HasSameLinkerVariables(void) {
  for (size_t i = 0; i < sizeof kLinkerVariables / sizeof *kLinkerVariables; ++i) {
    const char* value = getenv(kLinkerVariables[i]);
    if (strcmp(value == NULL ? "" : value, kVariablesThen[i]) != 0) return false;
  }
  return true;
}

// Any installation rewrites the cache. It matters only if one of the program's names now leads elsewhere.
static const char* FindMovedLibrary(void) {
  static const char kCache[] = "/etc/ld.so.cache";
  if (CompareFile(kCache, &kCacheStamp) == kFileIsSame) return NULL;
  FileStamp now = {0};
  ReadStamp(kCache, &now);
  const int file = open(kCache, O_RDONLY | O_CLOEXEC);
  const char* bytes = mmap(NULL, now.size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  for (const CachedName* known = kCachedNames; known->name != NULL; ++known) {
    const uint64_t digest =
        bytes == MAP_FAILED ? 0 : DigestOfCached(bytes, now.size, kCacheEntryKind, known->name);
    const bool is_uninstalled = digest == 0 && access(known->path, F_OK) != 0;  // its first call will say so
    if (digest != known->digest && !is_uninstalled) return known->name;
  }
  return NULL;
}

static const char* FindChangedFile(void) {
  for (const KnownFile* file = kFiles; file->path != NULL; ++file) {
    const FileState state = CompareFile(file->path, &file->stamp);
    if (state == kFileHasChanged || (state == kFileIsMissing && !file->may_be_missing)) return file->path;
  }
  for (const char* const* path = kAbsentFiles; *path != NULL; ++path) {
    const bool is_folder = (*path)[strlen(*path) - 1] == '/';
    if (access(*path, is_folder ? F_OK : R_OK) == 0) return *path;
  }
  return FindMovedLibrary();
}

// Beside the launcher, or else where it was made. The dynamic linker cannot be given a folder with ':', ';'
// or '$'.
static const char* FindFolder(const char* self) {
  char* folder = NULL;
  const char* slash = strrchr(self, '/');
  if (slash != NULL && asprintf(&folder, "%.*s/%s", (int)(slash - self), self, kFolder) > 0 &&
      strpbrk(folder, ":;$") == NULL && access(folder, X_OK) == 0) {
    return folder;
  }
  return access(kAbsoluteFolder, X_OK) == 0 ? kAbsoluteFolder : NULL;
}

// Of two variables with one name, the dynamic linker takes the last.
static char** WithStubs(char** variables, const char* folder) {
  size_t count = 0;
  while (variables[count] != NULL) ++count;
  char** longer = calloc(count + 3, sizeof *longer);
  const char* user_path = kVariablesThen[0];
  if (longer == NULL ||
      asprintf(&longer[count], "LD_LIBRARY_PATH=%s%s%s", folder, *user_path ? ":" : "", user_path) < 0 ||
      asprintf(&longer[count + 1], "LD_PRELOAD=%s", kPreload) < 0) {
    return variables;
  }
  return memcpy(longer, variables, count * sizeof *longer);
}

int main(int argc, char** argv, char** variables) {
  char self[PATH_MAX] = "";
  char called[PATH_MAX];
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) *self = '\0';
  // A program may look for its files beside argv[0].
  if (argc > 0 && strchr(argv[0], '/') != NULL && realpath(argv[0], called) != NULL &&
      strcmp(called, self) == 0) {
    const char* name = strrchr(argv[0], '/');
    if (strcmp(name, strrchr(kProgram, '/')) == 0) argv[0] = (char*)kProgram;
  }

  if (*kPreload != '\0' && getauxval(AT_SECURE) == 0 && HasSameLinkerVariables()) {
    const char* folder = FindFolder(self);
    const char* changed = folder == NULL ? kAbsoluteFolder : FindChangedFile();
    if (changed == NULL) {
      variables = WithStubs(variables, folder);
    } else {
      dprintf(STDERR_FILENO,
              "%s: %s has changed, so %s starts as slowly as before; make it again with plugcheck speedup\n",
              self, changed, kProgram);
    }
  }
  execve(kProgram, argv, variables);
  dprintf(STDERR_FILENO, "%s, made by plugcheck speedup, cannot run %s: %s\n", self, kProgram,
          strerror(errno));
  return 127;
}
