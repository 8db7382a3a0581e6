/* Whole-file I/O. On failure each function returns false and sets errno. */
#pragma once
#include "base/arena.h"

/* Reads the file into `out`, NUL-terminated. A file over `max_bytes` fails with EFBIG. */
[[nodiscard]] bool file_read(struct span *out, struct arena *arena, const char *path,
                             size_t max_bytes);
[[nodiscard]] bool file_read_descriptor(struct span *out, struct arena *arena, int descriptor,
                                        size_t max_bytes);
[[nodiscard]] bool file_write_descriptor(int descriptor, struct span bytes);
/* Creates `path` and its missing parents with `mode`, like `mkdir -p`. */
[[nodiscard]] bool file_create_directories(const char *path, unsigned mode);
bool file_is_directory(const char *path);
