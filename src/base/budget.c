#include "base/budget.h"
#include "base/allocator.h"
#include <stdatomic.h>
#include <stdint.h>

/* Smaller releases do not count towards the next check of the resident size. */
enum { MIN_TRACKED_RELEASE_BYTES = 8000 };

static size_t limit_bytes = SIZE_MAX;
static atomic_size_t used_bytes, released_bytes;

void budget_set_limit(size_t max_bytes)
{
    limit_bytes = max_bytes;
}

bool budget_acquire(size_t size)
{
    if (size > limit_bytes)
        return false;
    if (atomic_fetch_add(&used_bytes, size) <= limit_bytes - size)
        return true;
    atomic_fetch_sub(&used_bytes, size);
    return false;
}

void budget_release(size_t size)
{
    /* The budget does not count pages that the allocator retains, so check those periodically. */
    if (size >= MIN_TRACKED_RELEASE_BYTES &&
        atomic_fetch_add(&released_bytes, size) + size > limit_bytes / 8) {
        released_bytes = 0;
        allocator_trim_if_above(limit_bytes / 2);
    }
    atomic_fetch_sub(&used_bytes, size);
}
