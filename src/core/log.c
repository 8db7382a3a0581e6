#include "core/log.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/string.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include "json/write.h"
#include <ctype.h>
#include <pthread.h>
#include <unistd.h>

enum { MAX_QUEUE_BYTES = 4 << 20, MAX_VALUE_BYTES = 4096, BATCH_MS = 10, FLUSH_TIMEOUT_MS = 1000 };
/* A shorter segment after /review/ is a name, as in the path of a tool file. */
enum { MIN_REVIEW_SECRET_BYTES = 20 };

const char *const log_level_names[LOG_LEVEL_COUNT] = {"debug", "info", "warn", "error"};

static enum log_level min_level = LOG_INFO;
static bool is_terminal;

static struct {
    pthread_mutex_t lock;
    struct arena arena;
    struct buffer lines;
    _Atomic uint64_t dropped_count;
    atomic_size_t unwritten_bytes;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .lines.arena = &queue.arena};

/* Never stopped, so that shutdown can log. `queue.lock` guards `writer.started`. */
static struct periodic_task writer = PERIODIC_TASK_INITIALIZER;

/* A review URL authorizes rejecting its proposal, and a tool may log one. */
static struct span redact_review_urls(struct arena *arena, struct span text)
{
    static const char prefix[] = "/review/";
    struct buffer out = {.arena = arena};
    for (const char *match; (match = memmem(text.data, text.len, prefix, strlen(prefix)));) {
        const char *secret = match + strlen(prefix), *end = text.data + text.len, *cursor = secret;
        while (cursor < end &&
               (isalnum((unsigned char)*cursor) || *cursor == '-' || *cursor == '_'))
            cursor++;
        bool is_secret = cursor - secret >= MIN_REVIEW_SECRET_BYTES;
        buffer_append(&out, span_from_range(text.data, is_secret ? secret : cursor));
        buffer_append_string(&out, is_secret ? "[redacted]" : "");
        text = span_from_range(cursor, end);
    }
    if (!out.len)
        return text;
    buffer_append(&out, text);
    return buffer_to_span(&out);
}

static struct span sanitize_log_value(struct arena *arena, const char *text)
{
    struct span prefix = {text, strnlen(text, MAX_VALUE_BYTES + 1)};
    return redact_review_urls(arena, string_truncate(prefix, MAX_VALUE_BYTES));
}

static void append_field(struct buffer *line, const char *name, const char *value)
{
    if (is_terminal) {
        buffer_append_format(line, "  \033[2m%s=\033[0m", name);
        string_append_escaped(line, sanitize_log_value(line->arena, value));
    } else {
        json_write_name(line, name);
        json_write_string(line, sanitize_log_value(line->arena, value));
    }
}

static void begin_line(struct buffer *line, enum log_level level, const char *message)
{
    static const int colours[LOG_LEVEL_COUNT] = {2, 32, 33, 31};

    const char *time = clock_to_string(line->arena, clock_get_unix_ms());
    if (is_terminal) {
        buffer_append_format(line, "%.8s \033[%dm%-5s\033[0m ", strchr(time, 'T') + 1,
                             colours[level], log_level_names[level]);
        string_append_escaped(line, sanitize_log_value(line->arena, message));
    } else {
        buffer_append_byte(line, '{');
        append_field(line, "time", time);
        append_field(line, "level", log_level_names[level]);
        append_field(line, "message", message);
    }
}

static void submit_line(struct span line)
{
    pthread_mutex_lock(&queue.lock);
    if (!writer.started) {
        queue.dropped_count += !file_write_descriptor(STDERR_FILENO, line);
    } else if (queue.unwritten_bytes + line.len > MAX_QUEUE_BYTES) {
        queue.dropped_count++;
    } else {
        if (!queue.lines.len)
            periodic_task_wake(&writer);
        buffer_append(&queue.lines, line);
        queue.unwritten_bytes += line.len;
    }
    pthread_mutex_unlock(&queue.lock);
}

bool log_is_enabled(enum log_level level)
{
    return level >= min_level;
}

void log_event(enum log_level level, const char *message, ...)
{
    if (!log_is_enabled(level))
        return;
    struct arena arena = {};
    struct buffer line = {.arena = &arena};
    begin_line(&line, level, message);
    va_list fields;
    va_start(fields, message);
    for (const char *name; (name = va_arg(fields, const char *));) {
        const char *value = va_arg(fields, const char *);
        if (value)
            append_field(&line, name, value);
    }
    va_end(fields);
    buffer_append_string(&line, is_terminal ? "\n" : "}\n");
    submit_line(buffer_to_span(&line));
    arena_free(&arena);
}

static uint64_t count_lines(struct span lines)
{
    uint64_t count = 0;
    for (size_t i = 0; i < lines.len; i++)
        count += lines.data[i] == '\n';
    return count;
}

static void *run_writer_thread(void *)
{
    for (uint64_t reported_count = 0; periodic_task_wait(&writer, PERIODIC_TASK_MAX_WAIT_MS);) {
        pthread_mutex_lock(&queue.lock);
        struct arena arena = queue.arena;
        struct span lines = {queue.lines.data, queue.lines.len};
        queue.arena = (struct arena){};
        queue.lines = (struct buffer){.arena = &queue.arena};
        pthread_mutex_unlock(&queue.lock);

        bool written = file_write_descriptor(STDERR_FILENO, lines);
        queue.dropped_count += written ? 0 : count_lines(lines);
        uint64_t dropped_count = queue.dropped_count;
        queue.unwritten_bytes -= lines.len;
        if (written && dropped_count > reported_count) {
            log_event(LOG_WARN, "log lines were dropped, as they could not be written", "lines",
                      arena_format(&arena, "%ju", (uintmax_t)(dropped_count - reported_count)),
                      nullptr);
            reported_count = dropped_count;
        }
        arena_free(&arena);
        /* Lines that arrive during this sleep share one write, and cause no thread wakeup. */
        clock_sleep_ms(BATCH_MS);
    }
    return nullptr;
}

void log_configure()
{
    min_level =
        (enum log_level)find_name_index(log_level_names, LOG_LEVEL_COUNT, settings.log_level);
    is_terminal = isatty(STDERR_FILENO);
}

void log_disable()
{
    min_level = LOG_LEVEL_COUNT;
}

void log_start_writer()
{
    pthread_mutex_lock(&queue.lock);
    (void)periodic_task_start(&writer, run_writer_thread); /* on failure, writes stay synchronous */
    pthread_mutex_unlock(&queue.lock);
}

void log_flush()
{
    for (int waited_ms = 0; queue.unwritten_bytes && waited_ms < FLUSH_TIMEOUT_MS; waited_ms++)
        clock_sleep_ms(1);
}

uint64_t log_get_dropped_count()
{
    return queue.dropped_count;
}
