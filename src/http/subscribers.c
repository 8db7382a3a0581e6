#include "http/subscribers.h"
#include "base/os/clock.h"
#include "core/periodic_task.h"
#include "http/authentication.h"
#include "http/response.h"
#include "mcp/resource_updates.h"
#include "mcp/subscription.h"
#include "tool/registry.h"
#include "json/write.h"
#include <poll.h>
#include <stdlib.h>

enum {
    STOP_CHECK_MS = 250,
    CLIENT_CHECK_MS = 1000, /* for a disconnect, or a change to its token */
    HEARTBEAT_MS = 15000,
    ARENA_CHUNK_BYTES = 512,
};

struct subscriber {
    struct arena arena;
    struct client *client;
    struct span changed_events[KIND_COUNT], final_event; /* each may be empty */
    const struct mcp_message *subscription; /* only its id; nullptr for a legacy client */
    const cJSON *uris;                      /* its `resourceSubscriptions`, or nullptr */
    struct snapshot *snapshot;              /* as last compared for `uris` */
    struct tool_filter url_filter;          /* with no parent */
    struct caller caller;                   /* if it has no token */
    const char *token;
    char *access;        /* from auth_describe_access; owned */
    uint64_t generation; /* of the tools, as last reported */
    int64_t written_ms;
    LIST_ENTRY(subscriber) link;
};

LIST_HEAD(subscriber_list, subscriber);

static struct {
    pthread_mutex_t lock;
    struct subscriber_list added; /* not yet taken by the thread */
    bool is_stopped;
    atomic_uint count;
    struct periodic_task task;
} subscribers = {.lock = PTHREAD_MUTEX_INITIALIZER, .task = PERIODIC_TASK_INITIALIZER};

/* A client whose socket buffer is full has stopped reading, and counts as disconnected. */
static bool send_bytes(struct subscriber *subscriber, struct span bytes)
{
    subscriber->written_ms = clock_get_monotonic_ms();
    return socket_try_write(&subscriber->client->socket, bytes);
}

static void destroy_subscriber(struct subscriber *subscriber)
{
    arena_free(&subscriber->arena);
    snapshot_release(subscriber->snapshot);
    free(subscriber->access);
    free(subscriber);
    subscribers.count--;
}

static void close_stream(struct subscriber *subscriber)
{
    if (subscriber->final_event.len)
        send_bytes(subscriber, subscriber->final_event);
    client_close(subscriber->client);
    destroy_subscriber(subscriber);
}

/* Updates `subscriber->access`. Returns whether it has changed. */
static bool refresh_access(struct subscriber *subscriber)
{
    struct arena scratch = {};
    const char *access = auth_describe_access(&scratch, subscriber->token);
    bool has_changed = !subscriber->access || strcmp(access, subscriber->access) != 0;
    if (has_changed) {
        size_t size = strlen(access) + 1;
        subscriber->access = memcpy(realloc_or_abort(subscriber->access, size), access, size);
    }
    arena_free(&scratch);
    return has_changed;
}

/* A client that has only half-closed accepts the heartbeat. One that has closed resets the
 * connection, which fails the next heartbeat. */
static bool check_connection(struct subscriber *subscriber)
{
    struct pollfd entry = {.fd = subscriber->client->socket.descriptor, .events = POLLRDHUP};
    return (poll(&entry, 1, 0) == 0 &&
            clock_get_monotonic_ms() - subscriber->written_ms < HEARTBEAT_MS) ||
           send_bytes(subscriber, SPAN(EVENT_HEARTBEAT));
}

static struct span format_event(struct arena *arena, struct span message)
{
    return span_from_string(
        arena_format(arena, EVENT_PREFIX "%.*s" EVENT_SUFFIX, SPAN_ARG(message)));
}

/* A legacy stream has no session to link it to a resources/subscribe request, so it receives the
 * updates of every fixed URI that its caller may read. */
static cJSON *list_updated_uris(struct arena *arena, const struct subscriber *subscriber,
                                const struct snapshot *current)
{
    struct caller caller = subscriber->caller;
    if ((subscriber->subscription && !subscriber->uris) ||
        (subscriber->token && !auth_find_current_caller(&caller, arena, subscriber->token)))
        return nullptr;
    struct tool_filter filter = subscriber->url_filter;
    filter.parent = caller.filter;
    caller.filter = &filter;
    return mcp_list_updated_uris(arena, &caller, subscriber->uris, subscriber->snapshot, current);
}

/* Returns false if the client has disconnected. */
static bool send_resource_updates(struct subscriber *subscriber)
{
    struct arena scratch = {};
    struct snapshot *current = registry_acquire_snapshot();
    bool is_connected = true;
    JSON_FOR_EACH (uri, list_updated_uris(&scratch, subscriber, current)) {
        struct span message =
            mcp_subscription_format_updated(&scratch, subscriber->subscription, uri->valuestring);
        is_connected = is_connected && send_bytes(subscriber, format_event(&scratch, message));
    }
    snapshot_release(subscriber->snapshot);
    subscriber->snapshot = current;
    arena_free(&scratch);
    return is_connected;
}

/* Returns false if the client has disconnected. */
static bool serve_subscriber(struct subscriber *subscriber, uint64_t generation, bool is_check_due)
{
    bool has_access_changed = is_check_due && refresh_access(subscriber);
    unsigned changed_kinds =
        generation > subscriber->generation ? registry_poll_changes(&subscriber->generation) : 0;
    if (changed_kinds && !send_resource_updates(subscriber))
        return false;
    for (enum tool_kind kind = 0; kind < KIND_COUNT; kind++) {
        struct span event = subscriber->changed_events[kind];
        if ((has_access_changed || changed_kinds & 1U << kind) && event.len &&
            !send_bytes(subscriber, event))
            return false;
    }
    return !is_check_due || check_connection(subscriber);
}

static void take_added_subscribers(struct subscriber_list *list)
{
    pthread_mutex_lock(&subscribers.lock);
    for (struct subscriber *subscriber; (subscriber = LIST_FIRST(&subscribers.added));) {
        LIST_REMOVE(subscriber, link);
        LIST_INSERT_HEAD(list, subscriber, link);
    }
    pthread_mutex_unlock(&subscribers.lock);
}

static void *run_subscriber_thread(void *)
{
    struct subscriber_list list = {};
    uint64_t generation = 0;
    int64_t checked_ms = 0;
    for (bool is_running = true; is_running;) {
        is_running = periodic_task_wait(&subscribers.task,
                                        subscribers.count ? 0 : PERIODIC_TASK_MAX_WAIT_MS);
        if (is_running)
            generation = registry_wait_for_change(generation, STOP_CHECK_MS);
        take_added_subscribers(&list);
        bool is_check_due = clock_get_monotonic_ms() - checked_ms >= CLIENT_CHECK_MS;
        for (struct subscriber *next = LIST_FIRST(&list), *subscriber; (subscriber = next);) {
            next = LIST_NEXT(subscriber, link);
            if (is_running && serve_subscriber(subscriber, generation, is_check_due))
                continue;
            LIST_REMOVE(subscriber, link);
            close_stream(subscriber);
        }
        checked_ms = is_check_due ? clock_get_monotonic_ms() : checked_ms;
    }
    return nullptr;
}

/* A caller with no token is the anonymous one or the API key's, whose members are never freed. */
static void copy_caller(struct subscriber *subscriber, struct request *request)
{
    struct arena *arena = &subscriber->arena;
    const struct tool_filter *filter = request->caller.filter;
    subscriber->url_filter =
        (struct tool_filter){.only = arena_copy_string(arena, filter->only),
                             .exclude = arena_copy_string(arena, filter->exclude),
                             .read_only = filter->read_only};
    subscriber->token = arena_copy_string(arena, auth_get_token(request));
    if (subscriber->token)
        return;
    subscriber->caller = request->caller;
    subscriber->caller.filter = filter->parent;
}

static struct subscriber *create_subscriber(struct request *request,
                                            const struct mcp_message *subscription)
{
    struct subscriber *subscriber = alloc_or_abort(sizeof *subscriber);
    struct arena *arena = &subscriber->arena;
    arena->chunk_size = ARENA_CHUNK_BYTES;
    copy_caller(subscriber, request);
    subscriber->snapshot = registry_acquire_snapshot();
    subscriber->generation = subscriber->snapshot->generation;
    subscriber->written_ms = clock_get_monotonic_ms();
    refresh_access(subscriber);
    for (enum tool_kind kind = 0; kind < KIND_COUNT; kind++)
        if (mcp_subscription_includes_changes(subscription, kind))
            subscriber->changed_events[kind] = format_event(
                arena, mcp_subscription_format_changed(&request->arena, subscription, kind));
    if (!subscription)
        return subscriber;
    struct mcp_message *copy = ARENA_NEW(arena, struct mcp_message, 1);
    const cJSON *uris = mcp_subscription_get_uris(subscription);
    copy->id = json_copy(arena, subscription->id);
    subscriber->subscription = copy;
    subscriber->uris = uris ? json_copy(arena, uris) : nullptr;
    subscriber->final_event =
        format_event(arena, mcp_subscription_format_ended(&request->arena, subscription));
    return subscriber;
}

static void enqueue_subscriber(struct subscriber *subscriber)
{
    pthread_mutex_lock(&subscribers.lock);
    bool is_served = !subscribers.is_stopped;
    if (is_served) {
        LIST_INSERT_HEAD(&subscribers.added, subscriber, link);
        periodic_task_wake(&subscribers.task);
    }
    pthread_mutex_unlock(&subscribers.lock);
    if (!is_served)
        close_stream(subscriber);
}

bool subscribers_add(struct request *request, const struct mcp_message *subscription)
{
    /* Streams are never evicted, so they must leave descriptors for calls. */
    unsigned max_count = client_pool_get_capacity() / 4 * 3;
    if (++subscribers.count > max_count) {
        subscribers.count--;
        return call_fail(&request->call, ERROR_BUSY,
                         "Too many streams are open: the file descriptor limit (ulimit -n) allows "
                         "%u; calls still work",
                         max_count);
    }
    struct subscriber *subscriber = create_subscriber(request, subscription);
    /* The client chooses the size of the URIs, and of the id, which every event contains. */
    size_t uri_bytes = json_print(&request->arena, subscriber->uris).len;
    if (!arena_reserve(&subscriber->arena,
                       (KIND_COUNT + 2) * subscriber->final_event.len + uri_bytes)) {
        destroy_subscriber(subscriber);
        return call_fail_busy(&request->call);
    }
    response_begin_events(request);
    if (subscription) {
        struct span accepted = mcp_subscription_format_accepted(&request->arena, subscription);
        response_send_event(request, &accepted, 1);
    } else {
        connection_write(SPAN(EVENT_HEARTBEAT));
    }
    subscriber->client = connection_detach();
    enqueue_subscriber(subscriber);
    return true;
}

bool subscribers_start()
{
    return subscribers.task.started ||
           periodic_task_start(&subscribers.task, run_subscriber_thread);
}

void subscribers_stop()
{
    pthread_mutex_lock(&subscribers.lock);
    subscribers.is_stopped = true;
    pthread_mutex_unlock(&subscribers.lock);
    periodic_task_stop(&subscribers.task);
}
