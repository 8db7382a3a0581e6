/* Leader/follower threads: the leader reads input until a tool call arrives, releases `input.lock`
 * and runs the call itself, so no call waits for a thread to wake. */
#include "mcp/stdio.h"
#include "base/os/clock.h"
#include "base/os/thread.h"
#include "base/string.h"
#include "core/settings.h"
#include "core/trace_context.h"
#include "journal/recorder.h"
#include "mcp/line_reader.h"
#include "mcp/protocol.h"
#include "mcp/resource_updates.h"
#include "mcp/subscription.h"
#include "tool/registry.h"
#include "json/write.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    MAX_SUBSCRIPTIONS = 64,
    CHANGE_TIMEOUT_MS = 60000,
    POLL_INTERVAL_MS = 100,
    SHUTDOWN_TIMEOUT_MS = 5000
};

/* One input line, from when it is read until it has a response or is cancelled. */
struct job {
    struct arena arena;
    struct call call;
    struct mcp_client client;
    struct mcp_response response;
    cJSON *json;
    struct span id; /* as JSON, if it has one */
    bool is_subscription;
    atomic_bool cancelled_by_client; /* suppresses the response */
    struct mcp_message subscription;
    LIST_ENTRY(job) link;
};

/* The leader thread holds `lock`. */
static struct {
    pthread_mutex_t lock;
    struct line_reader lines;
    atomic_uint waiting;
    const char *revision;
} input = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_mutex_t lock;
    int descriptor;
    int64_t blocked_in_shutdown_ms; /* spent waiting for the client to read */
    bool has_failed;
} output = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_mutex_t lock;
    const struct caller *caller;
    const char *(*get_review_base_url)(struct arena *arena);
    LIST_HEAD(, job) jobs;
    atomic_uint calls, subscriptions;
    atomic_bool initialized, stopping;
    struct snapshot *snapshot; /* as last reported */
    cJSON *legacy_uris;        /* from resources/subscribe, in `uri_arena`; may be nullptr */
    struct arena uri_arena;
} pending_requests = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns the events that occurred on the output, which include POLLERR and POLLHUP. */
static int poll_output(short events, int timeout_ms)
{
    struct pollfd entry = {.fd = output.descriptor, .events = events};
    poll(&entry, 1, timeout_ms);
    return entry.revents;
}

/* The end of input is no disconnect: the client may still read its responses. */
static bool is_disconnected(struct call *)
{
    return poll_output(0, 0) != 0;
}

/* Writes at most PIPE_BUF bytes at a time, which cannot block once poll has reported capacity. */
static bool write_output(struct span bytes)
{
    while (bytes.len && !output.has_failed) {
        int64_t start_time = clock_get_monotonic_ms();
        if (poll_output(POLLOUT, POLL_INTERVAL_MS)) {
            ssize_t count =
                write(output.descriptor, bytes.data, bytes.len < PIPE_BUF ? bytes.len : PIPE_BUF);
            output.has_failed = count < 0 && errno != EINTR;
            bytes = span_skip(bytes, count < 0 ? 0 : (size_t)count);
        }
        output.blocked_in_shutdown_ms +=
            pending_requests.stopping ? clock_get_monotonic_ms() - start_time : 0;
        output.has_failed |= output.blocked_in_shutdown_ms >= SHUTDOWN_TIMEOUT_MS;
    }
    return !bytes.len;
}

static bool send_line(struct arena *arena, struct span message)
{
    struct buffer line = {.arena = arena};
    buffer_reserve(&line, message.len + 1);
    buffer_append(&line, message);
    buffer_append_byte(&line, '\n');
    pthread_mutex_lock(&output.lock);
    bool sent = write_output(buffer_to_span(&line));
    pthread_mutex_unlock(&output.lock);
    return sent;
}

static void free_job(struct job *job)
{
    arena_free(&job->arena);
    free(job);
}

static void add_job(struct job *job)
{
    pthread_mutex_lock(&pending_requests.lock);
    LIST_INSERT_HEAD(&pending_requests.jobs, job, link);
    pthread_mutex_unlock(&pending_requests.lock);
}

static void remove_job(struct job *job)
{
    pthread_mutex_lock(&pending_requests.lock);
    LIST_REMOVE(job, link);
    pthread_mutex_unlock(&pending_requests.lock);
}

static void cancel_request(struct span id)
{
    struct job *ended = nullptr;
    pthread_mutex_lock(&pending_requests.lock);
    struct job *job;
    LIST_FOREACH (job, &pending_requests.jobs, link) {
        if (!span_equal(job->id, id))
            continue;
        job->cancelled_by_client = job->call.cancelled = true;
        ended = job->is_subscription ? job : ended;
    }
    pthread_mutex_unlock(&pending_requests.lock);
    if (ended) {
        remove_job(ended);
        free_job(ended);
        pending_requests.subscriptions--;
    }
}

static bool send_notification(struct mcp_client *client, struct span notification)
{
    struct job *job = client->context;
    return !job->cancelled_by_client && send_line(client->call->arena, notification);
}

static void handle_subscribe(struct mcp_client *client, struct mcp_response *response,
                             const struct mcp_message *request)
{
    struct job *job = client->context;
    if (pending_requests.subscriptions == MAX_SUBSCRIPTIONS) {
        mcp_fail(response, request, MCP_INTERNAL_ERROR, "%d subscriptions are open already",
                 MAX_SUBSCRIPTIONS);
        return;
    }
    pending_requests.subscriptions++;
    job->subscription = *request;
    job->is_subscription = true;
    /* Under the lock, so that no change is sent before the acknowledgement, or lost after it. */
    pthread_mutex_lock(&pending_requests.lock);
    send_line(&job->arena, mcp_subscription_format_accepted(&job->arena, request));
    LIST_INSERT_HEAD(&pending_requests.jobs, job, link);
    pthread_mutex_unlock(&pending_requests.lock);
}

static bool set_uri_subscription(struct mcp_client *client, const char *uri, bool is_subscribed)
{
    struct arena arena = {};
    cJSON *uris = json_new_array(&arena);
    pthread_mutex_lock(&pending_requests.lock);
    JSON_FOR_EACH (other, pending_requests.legacy_uris)
        if (!json_string_equals(other, uri))
            json_push_string(&arena, uris, other->valuestring);
    bool is_full = is_subscribed && cJSON_GetArraySize(uris) == MAX_SUBSCRIBED_URIS;
    if (is_subscribed && !is_full)
        json_push_string(&arena, uris, uri);
    arena_free(&pending_requests.uri_arena);
    pending_requests.uri_arena = arena;
    pending_requests.legacy_uris = uris;
    pthread_mutex_unlock(&pending_requests.lock);
    return !is_full ||
           call_fail(client->call, ERROR_INVALID,
                     "A connection may subscribe to at most %d resources", MAX_SUBSCRIBED_URIS);
}

/* Requires `pending_requests.lock`. `request` is as in subscription.h. */
static void send_updated_uris(const struct mcp_message *request, const struct snapshot *current)
{
    const cJSON *uris = request ? mcp_subscription_get_uris(request) : pending_requests.legacy_uris;
    if (!uris)
        return;
    struct arena arena = {};
    JSON_FOR_EACH (uri, mcp_list_updated_uris(&arena, pending_requests.caller, uris,
                                              pending_requests.snapshot, current))
        send_line(&arena, mcp_subscription_format_updated(&arena, request, uri->valuestring));
    arena_free(&arena);
}

static void send_resource_updates()
{
    struct snapshot *current = registry_acquire_snapshot();
    pthread_mutex_lock(&pending_requests.lock);
    send_updated_uris(nullptr, current);
    struct job *job;
    LIST_FOREACH (job, &pending_requests.jobs, link)
        if (job->is_subscription)
            send_updated_uris(&job->subscription, current);
    pthread_mutex_unlock(&pending_requests.lock);
    snapshot_release(pending_requests.snapshot);
    pending_requests.snapshot = current;
}

static void send_list_changed(enum tool_kind kind)
{
    struct arena arena = {};
    pthread_mutex_lock(&pending_requests.lock);
    if (pending_requests.initialized)
        send_line(&arena, mcp_subscription_format_changed(&arena, nullptr, kind));
    struct job *job;
    LIST_FOREACH (job, &pending_requests.jobs, link)
        if (job->is_subscription && mcp_subscription_includes_changes(&job->subscription, kind))
            send_line(&arena, mcp_subscription_format_changed(&arena, &job->subscription, kind));
    pthread_mutex_unlock(&pending_requests.lock);
    arena_free(&arena);
}

static void *run_notifier_thread(void *)
{
    for (uint64_t generation = pending_requests.snapshot->generation;;) {
        registry_wait_for_change(generation, CHANGE_TIMEOUT_MS);
        unsigned changed_kinds = registry_poll_changes(&generation);
        send_resource_updates();
        for (enum tool_kind kind = 0; kind < KIND_COUNT; kind++)
            if (changed_kinds & 1U << kind)
                send_list_changed(kind);
    }
    return nullptr;
}

/* Returns nullptr at the end of input. A job with no `json` already has its response, if any. */
static struct job *read_job()
{
    struct job *job = alloc_or_abort(sizeof *job);
    struct buffer line = {.arena = &job->arena};
    job->response.text.arena = &job->arena;
    enum line_status end = line_read(&line, &input.lines);
    if (end == LINE_END_OF_INPUT) {
        free_job(job);
        return nullptr;
    }
    if (end == LINE_TOO_LONG)
        mcp_fail(&job->response, nullptr, MCP_INVALID_REQUEST,
                 "The message is too large: the limit is %zu bytes (SOLUA_MAX_REQUEST_BYTES)",
                 input.lines.max);
    else if (string_trim(buffer_to_span(&line)).len)
        job->json = mcp_parse(&job->response, buffer_to_span(&line));
    if (json_get(job->json, "id"))
        job->id = json_print(&job->arena, json_get(job->json, "id"));
    job->call = (struct call){.arena = &job->arena,
                              .caller = pending_requests.caller,
                              .hooks.is_disconnected = is_disconnected,
                              .hooks.get_review_base_url = pending_requests.get_review_base_url,
                              .trace_id = trace_resolve_id(&job->arena, nullptr)};
    job->client = (struct mcp_client){.call = &job->call,
                                      .revision = input.revision,
                                      .compact = settings.compact,
                                      .context = job,
                                      .notify = send_notification,
                                      .subscribe = handle_subscribe,
                                      .set_uri_subscription = set_uri_subscription};
    return job;
}

static void send_response(struct job *job)
{
    bool is_delivered = job->response.text.len && !job->cancelled_by_client &&
                        send_line(&job->arena, buffer_to_span(&job->response.text));
    recorder_mark_delivery(&job->call, is_delivered);
}

static bool reject_as_busy(struct mcp_client *client)
{
    return call_fail(client->call, ERROR_BUSY,
                     pending_requests.stopping
                         ? "The server is stopping; nothing was done"
                         : "Too many calls are running (SOLUA_WORKERS); nothing was done");
}

/* Handles a request that cannot block, in order, on the leader thread. */
static void handle_inline_request(struct job *job)
{
    if (json_member_equals(job->json, "method", "notifications/cancelled"))
        cancel_request(
            json_print(&job->arena, json_get(json_get(job->json, "params"), "requestId")));
    job->client.check_rate_limit = reject_as_busy;
    if (job->json)
        mcp_serve(&job->response, &job->client, job->json);
    if (job->is_subscription)
        return;
    send_response(job);
    input.revision = job->client.revision;
    pending_requests.initialized = input.revision != nullptr;
    free_job(job);
}

static void *run_reader_thread(void *unused);

static bool start_reader()
{
    pthread_t thread;
    input.waiting++;
    if (thread_start(&thread, run_reader_thread, nullptr))
        return pthread_detach(thread) == 0;
    input.waiting--;
    return false;
}

/* Counted before `stopping` is read, so that mcp_stdio_stop cannot miss it. */
static bool begin_call(struct job *job)
{
    if (!mcp_may_block(job->json))
        return false;
    if (++pending_requests.calls <= settings.workers && !pending_requests.stopping &&
        (input.waiting || start_reader())) {
        add_job(job);
        return true;
    }
    pending_requests.calls--;
    return false;
}

static void wait_for_calls()
{
    while (pending_requests.calls)
        clock_sleep_ms(1);
}

static void *run_reader_thread(void *)
{
    for (;;) {
        pthread_mutex_lock(&input.lock);
        input.waiting--;
        struct job *job;
        while ((job = read_job()) && !begin_call(job))
            handle_inline_request(job);
        if (!job)
            break;
        pthread_mutex_unlock(&input.lock);
        mcp_serve(&job->response, &job->client, job->json);
        input.waiting++;
        send_response(job);
        remove_job(job);
        free_job(job);
        pending_requests.calls--;
    }
    wait_for_calls();
    kill(getpid(), SIGTERM);
    return nullptr;
}

/* If the parent left `descriptor` non-blocking, EAGAIN would be treated as the end of input. */
static void set_blocking(int descriptor)
{
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) & ~O_NONBLOCK);
}

bool mcp_stdio_start(const struct caller *caller,
                     const char *(*get_review_base_url)(struct arena *arena))
{
    pthread_t notifier;
    pending_requests.caller = caller;
    pending_requests.get_review_base_url = get_review_base_url;
    pending_requests.snapshot = registry_acquire_snapshot();
    input.lines.descriptor = STDIN_FILENO;
    input.lines.max = settings.max_request_bytes;
    set_blocking(STDIN_FILENO);
    set_blocking(STDOUT_FILENO);
    output.descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return output.descriptor >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && start_reader() &&
           thread_start(&notifier, run_notifier_thread, nullptr) && pthread_detach(notifier) == 0;
}

void mcp_stdio_stop()
{
    struct arena arena = {};
    pending_requests.stopping = true;
    pthread_mutex_lock(&pending_requests.lock);
    struct job *job;
    LIST_FOREACH (job, &pending_requests.jobs, link) {
        job->call.cancelled = true;
        if (!job->is_subscription)
            continue;
        send_line(&arena, mcp_subscription_format_ended(&arena, &job->subscription));
        send_line(&arena, mcp_subscription_format_cancelled(&arena, &job->subscription));
    }
    pthread_mutex_unlock(&pending_requests.lock);
    arena_free(&arena);
    wait_for_calls();
}
