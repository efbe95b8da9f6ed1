// Tells whether ld.so.cache still leads a name to the same files. plugcheck includes this too.
#pragma once

#include <stdint.h>
#include <string.h>

// Of the paths that the bytes of ld.so.cache give for `name`: those for special CPUs, and the first for any.
// It is 0 if there are none.
static inline uint64_t DigestOfCached(const char* cache, size_t size, uint32_t kind, const char* name) {
  static const char kMagic[] = "glibc-ld.so.cache1.1";
  const char* table = (const char*)memmem(cache, size, kMagic, sizeof kMagic - 1);
  size = table == NULL ? 0 : cache + size - table;
  // After a header of 12 words, each entry has 6: the kind, the name, the path, and at 4 and 5 the CPU's
  // features.
  const uint32_t* words = (const uint32_t*)table;
  if (size < 48 || words[5] > (size - 48) / 24) return 0;
  uint64_t digest = 0;
  for (const uint32_t* entry = words + 12; entry < words + 12 + 6 * (size_t)words[5]; entry += 6) {
    if (entry[0] != kind || entry[1] >= size || entry[2] >= size ||
        strncmp(table + entry[1], name, size - entry[1]) != 0)
      continue;
    for (size_t at = entry[2]; at < size && table[at] != '\0'; ++at)
      digest = (digest ^ (unsigned char)table[at]) * 0x100000001b3;
    if (entry[4] == 0 && entry[5] == 0) break;
  }
  return digest;
}
