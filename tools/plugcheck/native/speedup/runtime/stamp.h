// Tells whether a file is still the one for which the stubs were made. plugcheck includes this too.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct FileStamp {
  uint64_t inode;
  uint64_t changed_ns;
  uint64_t size;
  uint64_t modified_ns;
  uint64_t head;  // a digest of the first pages, which hold the build id
} FileStamp;

static inline uint64_t DigestOfHead(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  uint64_t digest = 0;
  uint64_t words[256];
  ssize_t size = 0;
  for (int i = 0; i < 8 && (size = read(file, words, sizeof words)) > 0; ++i) {
    for (ssize_t at = 0; at < size / 8; ++at) digest = (digest ^ digest >> 29 ^ words[at]) * 0x100000001b3;
  }
  if (file >= 0) close(file);
  return digest;
}

// All but the head. False if there is no such file.
static inline bool ReadStamp(const char* path, FileStamp* stamp) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  stamp->inode = status.st_ino;
  stamp->changed_ns = status.st_ctim.tv_sec * UINT64_C(1000000000) + status.st_ctim.tv_nsec;
  stamp->size = status.st_size;
  stamp->modified_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
  return true;
}

typedef enum FileState { kFileIsSame, kFileHasChanged, kFileIsMissing } FileState;

// A copy that has kept its date, as in a container's image, is the same file.
static inline FileState CompareFile(const char* path, const FileStamp* then) {
  FileStamp now;
  if (!ReadStamp(path, &now)) return kFileIsMissing;
  if (now.size != then->size || now.modified_ns != then->modified_ns) return kFileHasChanged;
  if (now.inode == then->inode && now.changed_ns == then->changed_ns) return kFileIsSame;
  return DigestOfHead(path) == then->head ? kFileIsSame : kFileHasChanged;
}
