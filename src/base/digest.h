// Short texts that stand for contents: 32 hexadecimal digits of a 128-bit hash.
// The cache names its files by them, and tells by them whether an input has changed. The hash is not cryptographic.
#ifndef CUWIDTH_BASE_DIGEST_H
#define CUWIDTH_BASE_DIGEST_H

#include "base/file.h"

enum { DIGEST_LENGTH = 32 };

const char *digest_of_bytes(Arena *arena, Bytes bytes);
const char *digest_of_text(Arena *arena, const char *text);
// "" for what is not a readable, regular file.
const char *digest_of_file(Arena *arena, const char *path);
// 16 digits of XXH3's 64-bit hash. Baselines, reports and files of launches store these, so it must not change.
const char *short_digest(Arena *arena, Bytes bytes);

#endif
