#include "net/session_pool.h"
#include "core/idle_pool.h"
#include <stdatomic.h>
#include <sys/resource.h>

enum {
    SESSION_IDLE_MS = 5 * 60 * 1000,
    /* The shares of RLIMIT_NOFILE. A session has two descriptors in addition to its connections. */
    DESCRIPTORS_PER_SESSION = 32,
    DESCRIPTORS_PER_CONNECTION = 4,
};

static struct {
    rlim_t descriptor_limit;
    atomic_uint session_count;
} pool;

static void destroy_session(void *session)
{
    session_destroy(session);
    pool.session_count--;
}

#define IDLE_SESSIONS                                                                              \
    {.max_count = SIZE_MAX,                                                                        \
     .max_idle_ms = SESSION_IDLE_MS,                                                               \
     .destroy = destroy_session,                                                                   \
     .lock = PTHREAD_MUTEX_INITIALIZER}

/* Indexed by `is_tls`, so that plain requests do not displace the sessions with TLS connections. */
static struct idle_pool idle_sessions[2] = {IDLE_SESSIONS, IDLE_SESSIONS};

static void initialize_pool()
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    pool.descriptor_limit = limit.rlim_cur;
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct session *session_pool_acquire(bool is_tls, bool is_optional)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct session *session = idle_pool_acquire(&idle_sessions[is_tls]);
    if (session)
        return session;
    pthread_once(&once, initialize_pool);
    if (is_optional && pool.session_count >= pool.descriptor_limit / DESCRIPTORS_PER_SESSION)
        return nullptr;
    if ((session = session_create((long)(pool.descriptor_limit / DESCRIPTORS_PER_CONNECTION)))) {
        session->is_tls = is_tls;
        pool.session_count++;
    }
    return session;
}

void session_pool_release(struct session *session)
{
    idle_pool_release(&idle_sessions[session->is_tls], session);
}
