// What plugcheck has found out about one program. It writes the definitions, for each of the files here.
#pragma once

#include <stddef.h>

#include "stamp.h"

// For launcher.c. Each list ends with an entry of zeros.

typedef struct KnownFile {
  const char* path;
  FileStamp stamp;
  bool may_be_missing;  // its first call will say so
} KnownFile;

typedef struct CachedName {
  const char* name;
  const char* path;  // what ld.so.cache gives for it; empty for none
  uint64_t digest;   // by DigestOfCached
} CachedName;

#pragma GCC visibility push(hidden)

extern const char kProgram[];
extern const char kFolder[];  // of the stubs, from the launcher's own
extern const char kAbsoluteFolder[];
extern const char kPreload[];                // empty if no library is put off
extern const char* const kVariablesThen[5];  // of kLinkerVariables
extern const KnownFile kFiles[];
extern const char* const kAbsentFiles[];  // which the dynamic linker would take in place of one of those
extern const FileStamp kCacheStamp;
extern const uint32_t kCacheEntryKind;
extern const CachedName kCachedNames[];

// For watch_constructors.c, in the order in which the constructors run.

typedef struct Watched {
  const char* path;
  int number;
  bool is_shared_ground;  // any constructor may use it, as with the C library
  bool is_trusted;        // its constructors run unwatched, and its destructors not at all
} Watched;

typedef struct Stretch {
  uintptr_t begin;
  uintptr_t end;
} Stretch;

extern const Watched kWatched[];
extern const Stretch kSharedGroundInProgram[];  // its copies of variables such as `stdout`

#pragma GCC visibility pop
