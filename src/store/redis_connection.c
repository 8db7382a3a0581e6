#include "store/redis_connection.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/idle_pool.h"
#include "core/settings.h"
#include "net/upstream.h"
#include <curl/curl.h>
#include <poll.h>

enum { DEFAULT_PORT = 6379, MAX_IDLE_CONNECTIONS = 64 };

struct address {
    struct span host, user, password, database;
    uint64_t port;
};

static void close_connection(void *connection)
{
    redisFree(connection);
}

static struct idle_pool pool = {.max_count = MAX_IDLE_CONNECTIONS,
                                .max_idle_ms = INT64_MAX,
                                .destroy = close_connection,
                                .lock = PTHREAD_MUTEX_INITIALIZER};

static struct span get_url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = nullptr;
    curl_url_get(url, part, &text, CURLU_URLDECODE);
    struct span copy = span_from_string(arena_copy(arena, span_from_string(text ? text : "")));
    curl_free(text);
    return copy;
}

static bool parse_address(struct address *out, struct call *call)
{
    struct arena *arena = call->arena;
    CURLU *url = curl_url();
    bool ok =
        span_starts_with(span_from_string(settings.store), "redis://") &&
        !strpbrk(settings.store, "?#") &&
        curl_url_set(url, CURLUPART_URL, settings.store, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    struct span port = get_url_part(arena, url, CURLUPART_PORT);
    struct span path = get_url_part(arena, url, CURLUPART_PATH);
    *out = (struct address){.host = get_url_part(arena, url, CURLUPART_HOST),
                            .user = get_url_part(arena, url, CURLUPART_USER),
                            .password = get_url_part(arena, url, CURLUPART_PASSWORD),
                            .database = span_skip(path, path.len > 0),
                            .port = DEFAULT_PORT};
    curl_url_cleanup(url);
    if (span_starts_with(out->host, "["))
        out->host = span_from_string(
            arena_copy(arena, (struct span){out->host.data + 1, out->host.len - 2}));
    uint64_t number;
    return (ok && (!port.len || string_to_unsigned(&out->port, port)) &&
            (!out->database.len || string_to_unsigned(&number, out->database)) &&
            (!out->user.len || out->password.len)) ||
           call_fail(call, ERROR_UNREACHABLE,
                     "SOLUA_STORE must have the form redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], "
                     "with any of @/?#%% in the password percent-encoded");
}

static bool fail_unavailable(struct call *call, const char *reason)
{
    return call_fail(call, ERROR_UNREACHABLE, "The store's Redis (SOLUA_STORE) is unavailable: %s",
                     string_format_excerpt(call->arena, span_from_string(reason), 100));
}

/* Waits for `events` until the operation's deadline. A socket timeout would not bound the wait:
 * it restarts after each signal and each partial read or write. */
static bool wait_for_socket(const redisContext *connection, struct store_operation *operation,
                            short events)
{
    struct pollfd descriptor = {.fd = connection->fd, .events = events};
    while (clock_get_monotonic_ms() < operation->deadline_ms)
        if (poll(&descriptor, 1, store_get_timeout_ms(operation)) > 0)
            return true;
    return fail_unavailable(operation->call, "the command timed out");
}

static bool check_status(const redisContext *connection, struct store_operation *operation,
                         int status)
{
    return status == REDIS_OK || fail_unavailable(operation->call, connection->errstr);
}

/* Fails `call` with `error`, without the quoted command, which may contain the password. */
static bool fail_rejected(struct call *call, const redisReply *error)
{
    struct span text = redis_get_string(error);
    const char *quoted_command = strstr(text.data, ", with args");
    text = quoted_command ? span_from_range(text.data, quoted_command) : text;
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store's Redis (SOLUA_STORE) rejected the command: %s",
                     string_format_excerpt(call->arena, text, 120));
}

/* Returns the reply, or nullptr if the connection failed. `*sent` is set to whether Redis may have
 * received the complete command. */
static redisReply *execute_command(bool *sent, redisContext *connection,
                                   struct store_operation *operation, const struct span *arguments,
                                   size_t count)
{
    const char *argument_data[REDIS_MAX_ARGUMENTS];
    size_t lengths[REDIS_MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        argument_data[i] = arguments[i].data;
        lengths[i] = arguments[i].len;
    }
    int written = false;
    void *reply = nullptr;
    bool ok = check_status(connection, operation,
                           redisAppendCommandArgv(connection, (int)count, argument_data, lengths));
    while (ok && !written)
        ok = wait_for_socket(connection, operation, POLLOUT) &&
             check_status(connection, operation, redisBufferWrite(connection, &written));
    *sent = written;
    while (ok && !reply)
        ok = wait_for_socket(connection, operation, POLLIN) &&
             check_status(connection, operation, redisBufferRead(connection)) &&
             check_status(connection, operation, redisGetReply(connection, &reply));
    return reply;
}

static bool send_setup_command(redisContext *connection, struct store_operation *operation,
                               const struct span *arguments, size_t count)
{
    bool sent;
    redisReply *reply = execute_command(&sent, connection, operation, arguments, count);
    bool ok = reply && (reply->type != REDIS_REPLY_ERROR || fail_rejected(operation->call, reply));
    freeReplyObject(reply);
    return ok;
}

/* Sends SELECT even for database 0: Redis reports a missing password only for a short command. */
static bool authenticate_connection(redisContext *connection, struct store_operation *operation,
                                    const struct address *address)
{
    const struct span auth[] = {SPAN("AUTH"), address->user.len ? address->user : SPAN("default"),
                                address->password};
    const struct span select[] = {SPAN("SELECT"),
                                  address->database.len ? address->database : SPAN("0")};
    return (!address->password.len ||
            send_setup_command(connection, operation, auth, COUNT(auth))) &&
           send_setup_command(connection, operation, select, COUNT(select));
}

static redisContext *open_connection(struct store_operation *operation)
{
    struct address address;
    if (!parse_address(&address, operation->call))
        return nullptr;
    redisContext *connection = redisConnectNonBlock(address.host.data, (int)address.port);
    if (!connection)
        call_fail_busy(operation->call);
    else if (connection->err || redisEnableKeepAlive(connection) != REDIS_OK)
        fail_unavailable(operation->call, connection->errstr);
    else if (authenticate_connection(connection, operation, &address))
        return connection;
    redisFree(connection);
    return nullptr;
}

static redisContext *acquire_idle_connection()
{
    for (;;) {
        redisContext *connection = idle_pool_acquire(&pool);
        /* Redis sends nothing unsolicited, so a readable socket means that it has disconnected. */
        if (!connection ||
            poll(&(struct pollfd){.fd = connection->fd, .events = POLLIN}, 1, 0) == 0)
            return connection;
        redisFree(connection);
    }
}

/* After one connection fails, the idle ones also lead to a server that is down or was demoted. */
static void close_with_idle_connections(redisContext *connection)
{
    do
        redisFree(connection);
    while ((connection = acquire_idle_connection()));
}

static redisReply *send_on_connection(struct store_operation *operation,
                                      const struct span *arguments, size_t count, bool is_write)
{
    struct call *call = operation->call;
    redisContext *connection = acquire_idle_connection();
    if (!connection && !(connection = open_connection(operation)))
        return nullptr;
    bool sent;
    redisReply *reply = execute_command(&sent, connection, operation, arguments, count);
    if (reply && reply->type != REDIS_REPLY_ERROR) {
        idle_pool_release(&pool, connection);
        return reply;
    }
    if (reply)
        fail_rejected(call, reply);
    else if (is_write && sent)
        store_mark_outcome_unknown(call);
    freeReplyObject(reply);
    close_with_idle_connections(connection);
    return nullptr;
}

/* A stalled Redis has the same worker quota as any other upstream. Internal calls are not counted,
 * so that tools cannot starve them. */
redisReply *redis_send(struct store_operation *operation, const struct span *arguments,
                       size_t count, bool is_write)
{
    static struct upstream quota;
    if (!operation->call->permissions)
        return send_on_connection(operation, arguments, count, is_write);
    if (!upstream_acquire_slot(&quota)) {
        call_fail(operation->call, ERROR_BUSY,
                  "Too many calls are waiting for the store's Redis (three quarters of "
                  "SOLUA_WORKERS, which is %ju); retry later",
                  (uintmax_t)settings.workers);
        return nullptr;
    }
    redisReply *reply = send_on_connection(operation, arguments, count, is_write);
    upstream_release_slot(&quota);
    return reply;
}
