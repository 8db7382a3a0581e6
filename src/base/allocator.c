#include "base/allocator.h"
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Below these sizes glibc reuses freed memory instead of mapping new pages. */
enum { MMAP_THRESHOLD = 4 << 20, TRIM_THRESHOLD = 16 << 20, LOW_MEMORY_THRESHOLD = 128 << 10 };

static void set_page_retention(bool enabled)
{
    mallopt(M_MMAP_THRESHOLD, enabled ? MMAP_THRESHOLD : LOW_MEMORY_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, enabled ? TRIM_THRESHOLD : LOW_MEMORY_THRESHOLD);
}

void allocator_init()
{
    set_page_retention(true);
    /* Each request frees a large block, which would consolidate glibc's fast bins every time. */
    mallopt(M_MXFAST, 0);
    mallopt(M_ARENA_MAX, 2 * (int)sysconf(_SC_NPROCESSORS_ONLN));
}

/* Returns SIZE_MAX if /proc cannot be read. */
static size_t get_resident_bytes()
{
    char line[128], *resident_pages = nullptr;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return SIZE_MAX;
    if (fgets(line, sizeof line, file))
        resident_pages = strchr(line, ' ');
    fclose(file);
    return resident_pages ? strtoul(resident_pages, nullptr, 10) * (size_t)getpagesize() : SIZE_MAX;
}

void allocator_trim()
{
    malloc_trim(0);
}

/* glibc has several heaps, and each would otherwise retain its peak size. */
void allocator_trim_if_above(size_t max_resident_bytes)
{
    static atomic_flag is_trimming = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_trimming))
        return;
    size_t resident_bytes = get_resident_bytes();
    if (resident_bytes > max_resident_bytes) {
        set_page_retention(false);
        allocator_trim();
    } else if (resident_bytes < max_resident_bytes / 2) {
        set_page_retention(true);
    }
    atomic_flag_clear(&is_trimming);
}

static void *abort_if_null(void *memory)
{
    if (!memory) {
        fputs("solua: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *alloc_or_abort(size_t size)
{
    return abort_if_null(calloc(1, size ? size : 1));
}

void *realloc_or_abort(void *memory, size_t size)
{
    return abort_if_null(realloc(memory, size));
}
