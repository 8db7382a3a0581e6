#include "http/review_server.h"
#include "core/log.h"
#include "http/server.h"
#include "proposal/poller.h"

#include <pthread.h>

/* A wallet trusts a site by its origin, so the port should be the same each time. */
enum { PREFERRED_PORT = 3009, WORKER_COUNT = 16 };

extern const struct endpoint endpoints_review[];

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;

static bool open_port(struct arena *arena)
{
    struct server_options options = {"127.0.0.1", PREFERRED_PORT, WORKER_COUNT, endpoints_review};
    const char *error_message = server_start(arena, &options);
    options.port = 0;
    if (error_message && (error_message = server_start(arena, &options))) {
        log_event(LOG_ERROR, "review pages cannot be served", "error", error_message, nullptr);
        return false;
    }
    confirmation_start_poller();
    return true;
}

const char *review_server_open_on_demand(struct arena *arena)
{
    pthread_mutex_lock(&open_lock);
    bool listening = is_open = is_open || open_port(arena);
    pthread_mutex_unlock(&open_lock);
    return listening ? arena_format(arena, "http://127.0.0.1:%u", server_get_port()) : nullptr;
}

void review_server_close()
{
    server_drain();
    confirmation_stop_poller();
}
