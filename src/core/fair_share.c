#include "core/fair_share.h"
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

/* A caller's requests are at most this multiple of the free reserve, so none can exhaust it. */
enum { RESERVE_FACTOR = 4 };

struct counted_request {
    const char *caller_name; /* nullptr while not counted */
    LIST_ENTRY(counted_request) link;
};

static struct {
    pthread_mutex_t lock;
    LIST_HEAD(, counted_request) list;
    unsigned count;
} requests = {.lock = PTHREAD_MUTEX_INITIALIZER};

static thread_local struct counted_request current;

unsigned fair_share_get_max_count(unsigned limit)
{
    return limit + (limit + 3) / 4;
}

/* Needs `requests.lock`. */
static bool can_use_reserve(const char *caller_name, unsigned used_count, unsigned limit)
{
    unsigned max_count = fair_share_get_max_count(limit), own_count = 0;
    if (used_count >= max_count)
        return false;
    struct counted_request *request;
    LIST_FOREACH (request, &requests.list, link)
        own_count += request != &current && strcmp(request->caller_name, caller_name) == 0;
    return own_count < limit / 2 && own_count < RESERVE_FACTOR * (max_count - used_count - 1) + 1;
}

bool fair_share_acquire(const char *caller_name, unsigned limit)
{
    pthread_mutex_lock(&requests.lock);
    bool is_allowed = requests.count < limit || can_use_reserve(caller_name, requests.count, limit);
    if (is_allowed) {
        current.caller_name = caller_name;
        LIST_INSERT_HEAD(&requests.list, &current, link);
        requests.count++;
    }
    pthread_mutex_unlock(&requests.lock);
    return is_allowed;
}

bool fair_share_is_counted()
{
    return current.caller_name != nullptr;
}

void fair_share_release()
{
    if (!current.caller_name)
        return;
    pthread_mutex_lock(&requests.lock);
    LIST_REMOVE(&current, link);
    current.caller_name = nullptr;
    requests.count--;
    pthread_mutex_unlock(&requests.lock);
}

bool fair_share_is_allowed(unsigned used_count, unsigned limit)
{
    if (used_count < limit || !current.caller_name)
        return used_count < limit;
    pthread_mutex_lock(&requests.lock);
    bool is_allowed = can_use_reserve(current.caller_name, used_count, limit);
    pthread_mutex_unlock(&requests.lock);
    return is_allowed;
}
