/* civetweb dedicates a worker to each connection, however idle. So it gets no real connection: each
 * worker has a permanent virtual one, whose requests come from the clients of http/client_pool.h.
 * A worker changes client only while civetweb's buffer is empty, so their bytes never mix. */
#include "http/civetweb.h"
#include "base/os/thread.h"
#include "base/string.h"
#include "core/log.h"
#include <civetweb.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Never an open descriptor: poll reports it at once, and other system calls fail harmlessly. */
    VIRTUAL_SOCKET = INT32_MAX,
    /* The values of `type` in init_thread. */
    MASTER_THREAD = 0,
    WORKER_THREAD = 1,
};

static struct {
    struct civetweb_options options;
    atomic_int listener; /* civetweb's descriptor */
    atomic_uint port;
    atomic_bool is_accepting;
} server = {.listener = -1};

static thread_local struct {
    struct client *client;            /* nullptr between clients */
    struct mg_connection *connection; /* nullptr outside `on_request` */
    struct request_head head;
    char *head_buffer; /* civetweb's, of MAX_HEAD_BYTES */
    size_t head_bytes;
    bool has_unread_input;
    int64_t read_deadline;
} worker;

/* The next four definitions interpose on libc's, which civetweb calls. */

/* civetweb fixes its workers' stacks at 100 KiB at build time, which is too small for Lua. */
[[gnu::visibility("default")]] int pthread_attr_setstacksize(pthread_attr_t *attr, size_t stacksize)
{
    int (*real)(pthread_attr_t *, size_t) = dlsym(RTLD_NEXT, "pthread_attr_setstacksize");
    return real(attr, stacksize < THREAD_STACK_BYTES ? THREAD_STACK_BYTES : stacksize);
}

/* Gives the listener to the client pool. */
[[gnu::visibility("default")]] int listen(int fd, int n)
{
    struct sockaddr_in address = {};
    if (getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0 ||
        syscall(SYS_listen, fd, n) != 0 || !client_pool_start(fcntl(fd, F_DUPFD_CLOEXEC, 0)))
        return -1;
    server.port = ntohs(address.sin_port);
    server.listener = fd;
    return 0;
}

/* Always has a virtual connection ready, so civetweb's master thread blocks on its full queue. */
[[gnu::visibility("default")]] int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len)
{
    if (fd != server.listener)
        return accept4(fd, addr, addr_len, 0);
    addr.__sockaddr__->sa_family = AF_INET;
    return VIRTUAL_SOCKET;
}

/* civetweb appends to its buffer, so any bytes before `destination` are the start of a pipelined
 * request. Those stay with their client, and the error makes civetweb discard its buffer. */
static ssize_t receive_next_head(char *destination, size_t capacity)
{
    if (!worker.head_buffer)
        worker.head_buffer = destination;
    if (capacity > MAX_HEAD_BYTES || destination != worker.head_buffer + MAX_HEAD_BYTES - capacity)
        return -1;
    size_t byte_count = MAX_HEAD_BYTES - capacity;
    if (byte_count) {
        if (worker.client)
            client_park(worker.client, (struct span){worker.head_buffer, byte_count});
        worker.client = nullptr;
        return -1;
    }
    worker.client = client_pool_acquire(worker.client, destination, &byte_count);
    worker.head_bytes = byte_count;
    worker.has_unread_input = true;
    return (ssize_t)byte_count;
}

[[gnu::visibility("default")]] ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    if (fd != VIRTUAL_SOCKET)
        return recvfrom(fd, buf, n, flags, nullptr, nullptr);
    return worker.connection ? socket_read(&worker.client->socket, buf, n, worker.read_deadline)
                             : receive_next_head(buf, n);
}

static void require_interposition(bool is_effective, const char *function)
{
    if (is_effective)
        return;
    log_event(LOG_ERROR, "civetweb does not call solua's definition of a libc function", "function",
              function, nullptr);
    log_flush();
    _Exit(EXIT_FAILURE);
}

/* civetweb drops headers past its limit, takes the first of two lengths, and reads "2x" as 2. */
static void check_framing(struct request_head *head, const struct mg_request_info *info)
{
    int framing_count = 0;
    bool is_valid = true;
    for (int i = 0; i < info->num_headers; i++) {
        const struct mg_header *header = &info->http_headers[i];
        uint64_t length;
        if (strcasecmp(header->name, "content-length") == 0) {
            is_valid &= string_to_unsigned(&length, string_trim(span_from_string(header->value)));
            head->has_body |= !is_valid || length > 0;
            framing_count++;
        } else if (strcasecmp(header->name, "transfer-encoding") == 0) {
            is_valid &= strcasecmp(header->value, "chunked") == 0;
            head->has_body = true;
            framing_count++;
        }
    }
    if (info->num_headers >= MG_MAX_HEADERS)
        head->framing_error = "The request has too many headers (the limit is 63)";
    else if (!is_valid || framing_count > 1)
        head->framing_error = "The request needs one Content-Length or chunked encoding, not both";
}

/* Never returns 0, for which civetweb would respond itself, and approve any CORS preflight. */
static int handle_request(struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    worker.connection = connection;
    worker.head = (struct request_head){.method = info->request_method,
                                        .path = info->local_uri_raw,
                                        .query = info->query_string,
                                        .content_length = info->content_length,
                                        .is_http_1_1 = strcmp(info->http_version, "1.1") == 0};
    check_framing(&worker.head, info);
    socket_begin_request(&worker.client->socket, worker.head.is_http_1_1);
    worker.has_unread_input = !server.options.on_request();
    if (worker.has_unread_input)
        connection_disable_keep_alive();
    worker.connection = nullptr;
    return 1;
}

/* Returns whether a credential header occupies most of the head, which then exceeds its limit. */
static bool has_oversized_credential()
{
    for (struct span line, rest = {worker.head_buffer, worker.head_bytes};
         worker.head_bytes == MAX_HEAD_BYTES && string_split(&line, &rest, '\n');)
        if (line.len > MAX_HEAD_BYTES / 2)
            return strncasecmp(line.data, "authorization:", strlen("authorization:")) == 0 ||
                   strncasecmp(line.data, "x-api-key:", strlen("x-api-key:")) == 0;
    return false;
}

/* Responds to a request that civetweb cannot parse. Its `message` may quote the request. */
static int handle_error(struct mg_connection *connection, int status, const char *)
{
    mg_disable_connection_keep_alive(connection);
    if (!worker.client)
        return 0;
    struct arena arena = {};
    const char *challenge = "";
    if (has_oversized_credential()) {
        status = 401;
        challenge = "WWW-Authenticate: Bearer realm=\"solua\", error=\"invalid_token\"\r\n";
    }
    const char *text = civetweb_get_status_text(status);
    const char *response = arena_format(&arena,
                                        "HTTP/1.1 %d %s\r\n%sContent-Type: text/plain\r\n"
                                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                                        status, text, challenge, strlen(text), text);
    socket_begin_request(&worker.client->socket, false);
    socket_write_response(&worker.client->socket, span_from_string(response));
    worker.has_unread_input = true;
    arena_free(&arena);
    return 0;
}

static void handle_close(const struct mg_connection *)
{
    if (worker.client)
        (worker.has_unread_input ? client_close_gracefully : client_close)(worker.client);
    worker.client = nullptr;
}

/* Later messages concern the virtual socket, or quote a request's path and so a review URL. */
static int log_message(const struct mg_connection *, const char *message)
{
    if (!server.is_accepting)
        log_event(LOG_DEBUG, "civetweb says", "text", message, nullptr);
    return 1;
}

static void *init_thread(const struct mg_context *, int type)
{
    static atomic_flag is_checked = ATOMIC_FLAG_INIT;
    if (type == MASTER_THREAD) {
        /* Replaces civetweb's listener with a descriptor that is always readable. */
        int readable = eventfd(1, EFD_CLOEXEC);
        require_interposition(dup3(readable, server.listener, O_CLOEXEC) >= 0, "listen");
        close(readable);
        server.is_accepting = true;
    }
    if (type == WORKER_THREAD && !atomic_flag_test_and_set(&is_checked))
        require_interposition(thread_get_stack_size() >= THREAD_STACK_BYTES / 2,
                              "pthread_attr_setstacksize");
    thread_set_batch_scheduling();
    return nullptr;
}

/* There is no matching mg_stop: it takes seconds, and fails the writes of running handlers. */
bool civetweb_start(struct arena *arena, const struct civetweb_options *options)
{
    static const struct mg_callbacks callbacks = {.begin_request = handle_request,
                                                  .http_error = handle_error,
                                                  .connection_closed = handle_close,
                                                  .log_message = log_message,
                                                  .init_thread = init_thread};
    const char *configuration[] = {
        "listening_ports", arena_format(arena, "%s:%u", options->address, options->port),
        "num_threads", arena_format(arena, "%u", options->thread_count), "enable_keep_alive", "yes",
        /* The timeouts are those of the client pool and of socket.c. */
        "keep_alive_timeout_ms", "2000000000", "request_timeout_ms", "2000000000",
        "max_request_size", arena_format(arena, "%d", MAX_HEAD_BYTES), "decode_url", "no",
        "listen_backlog", "4096", nullptr};
    /* Retains the context for leak checkers. */
    [[gnu::used]] static struct mg_context *context;
    server.options = *options;
    require_interposition(dlsym(RTLD_DEFAULT, "recv") == (void *)recv, "recv");
    require_interposition(dlsym(RTLD_DEFAULT, "accept") == (void *)accept, "accept");
    mg_init_library(0);
    return (context = mg_start(&callbacks, nullptr, configuration));
}

unsigned civetweb_get_port()
{
    return server.port;
}

const char *civetweb_get_status_text(int status)
{
    return mg_get_response_code_text(nullptr, status);
}

const char *civetweb_decode_url(struct arena *arena, struct span text)
{
    char *decoded = arena_alloc(arena, text.len + 1);
    if (text.len)
        mg_url_decode(text.data, (int)text.len, decoded, (int)text.len + 1, true);
    return decoded;
}

const struct request_head *connection_get_head()
{
    return &worker.head;
}

const char *connection_get_header(const char *name)
{
    return mg_get_header(worker.connection, name);
}

void connection_send_continue()
{
    socket_send_continue(&worker.client->socket);
}

int connection_read(char *bytes, size_t len, int64_t deadline)
{
    worker.read_deadline = deadline;
    int count = mg_read(worker.connection, bytes, len);
    return worker.client->socket.has_read_failed ? -1 : count;
}

bool connection_write(struct span bytes)
{
    if (socket_write_response(&worker.client->socket, bytes))
        return true;
    connection_disable_keep_alive();
    return false;
}

void connection_disable_keep_alive()
{
    mg_disable_connection_keep_alive(worker.connection);
}

bool connection_is_closed()
{
    if (!worker.connection || !worker.client || !socket_is_disconnected(&worker.client->socket))
        return false;
    connection_disable_keep_alive();
    return true;
}

struct client *connection_detach()
{
    struct client *client = worker.client;
    connection_disable_keep_alive();
    worker.client = nullptr;
    return client;
}
