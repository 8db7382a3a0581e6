#include "mcp/truncate.h"
#include "base/string.h"
#include "mcp/pagination.h"
#include "json/write.h"

enum {
    /* Together these bound how often a byte is scanned. */
    MAX_DEPTH = 6,
    MAX_ATTEMPTS = 4,
    /* An object's capacity goes to its small members first, then to this many large ones. */
    MAX_LARGE_MEMBERS = 4,
    MAX_NOTES = 12,
    PATH_BYTES = 80,
};

struct truncator {
    struct buffer out, notes;
    size_t note_count, partial_list_count;
};

/* `path` is JSON string text, escapes and all. */
static void record_omission(struct truncator *truncator, struct span path, const char *details)
{
    if (truncator->note_count++ >= MAX_NOTES)
        return;
    json_write_comma(&truncator->notes);
    buffer_append_format(&truncator->notes, "{\"path\":\"%.*s\",%s}", SPAN_ARG(path), details);
}

static void record_count(struct truncator *truncator, struct span path, size_t included_count,
                         size_t total_count)
{
    if (included_count < total_count)
        record_omission(truncator, path,
                        arena_format(truncator->out.arena, "\"shown\":%zu,\"total\":%zu",
                                     included_count, total_count));
}

static void truncate_array(struct truncator *truncator, struct span path, struct span list,
                           size_t capacity)
{
    struct json_scan scan;
    size_t included_count = 0, total_count = 0, end = truncator->out.len + capacity;
    buffer_append_byte(&truncator->out, '[');
    json_enter(&scan, list, '[');
    for (struct span item; json_next(&scan, nullptr, &item); total_count++) {
        if (included_count < total_count || truncator->out.len + item.len + strlen(",]") > end)
            continue;
        json_write_comma(&truncator->out);
        buffer_append(&truncator->out, item);
        included_count++;
    }
    buffer_append_byte(&truncator->out, ']');
    truncator->partial_list_count += included_count > 0 && included_count < total_count;
    record_count(truncator, path, included_count, total_count);
}

struct member {
    struct span name, value;
};

static size_t get_name_size(struct member member)
{
    return member.name.len + strlen(",\"\":");
}

static void write_name(struct truncator *truncator, struct member member)
{
    json_write_comma(&truncator->out);
    buffer_append_format(&truncator->out, "\"%.*s\":", SPAN_ARG(member.name));
}

static struct span join_path(struct arena *arena, struct span parent, struct span name)
{
    name = name.len <= PATH_BYTES ? name : SPAN("…");
    return span_from_string(
        arena_format(arena, "%.*s%s%.*s", SPAN_ARG(parent), parent.len ? "." : "", SPAN_ARG(name)));
}

static void truncate_object(struct truncator *truncator, struct span path, struct span object,
                            size_t capacity, unsigned depth);

/* Returns whether any part of `member` was written. */
static bool truncate_member(struct truncator *truncator, struct span parent, struct member member,
                            size_t capacity, unsigned depth)
{
    struct arena *arena = truncator->out.arena;
    struct span path = join_path(arena, parent, member.name);
    bool fits = get_name_size(member) + member.value.len <= capacity;
    char opener = *member.value.data;
    bool divisible = opener == '[' || (opener == '{' && depth < MAX_DEPTH);
    if (!fits && (!divisible || get_name_size(member) + strlen("[]") > capacity)) {
        record_omission(truncator, path, arena_format(arena, "\"bytes\":%zu", member.value.len));
        return false;
    }
    write_name(truncator, member);
    if (fits)
        buffer_append(&truncator->out, member.value);
    else if (opener == '[')
        truncate_array(truncator, path, member.value, capacity - get_name_size(member));
    else
        truncate_object(truncator, path, member.value, capacity - get_name_size(member), depth + 1);
    return true;
}

static void truncate_object(struct truncator *truncator, struct span path, struct span object,
                            size_t capacity, unsigned depth)
{
    struct json_scan scan;
    struct member member, large[MAX_LARGE_MEMBERS];
    size_t large_count = 0, included_count = 0, total_count = 0,
           end = truncator->out.len + capacity - strlen("}");
    bool has_unlisted_omissions = false;
    buffer_append_byte(&truncator->out, '{');
    json_enter(&scan, object, '{');
    for (; json_next(&scan, &member.name, &member.value); total_count++) {
        size_t size = get_name_size(member) + member.value.len;
        if (size > capacity / MAX_LARGE_MEMBERS && large_count < MAX_LARGE_MEMBERS) {
            large[large_count++] = member;
        } else if (truncator->out.len + size <= end) {
            write_name(truncator, member);
            buffer_append(&truncator->out, member.value);
            included_count++;
        } else {
            has_unlisted_omissions = true;
        }
    }
    for (size_t i = 0; i < large_count; i++)
        included_count += truncate_member(truncator, path, large[i],
                                          (end - truncator->out.len) / (large_count - i), depth);
    buffer_append_byte(&truncator->out, '}');
    if (has_unlisted_omissions)
        record_count(truncator, path, included_count, total_count);
}

/* Copies `object` without the pagination members that are outside its lists. */
static void copy_without_cursors(struct truncator *truncator, struct span path, struct span object,
                                 unsigned depth)
{
    struct json_scan scan;
    struct arena *arena = truncator->out.arena;
    buffer_append_byte(&truncator->out, '{');
    json_enter(&scan, object, '{');
    for (struct member member; json_next(&scan, &member.name, &member.value);) {
        if (is_pagination_member(member.name, member.value)) {
            record_omission(truncator, join_path(arena, path, member.name),
                            "\"reason\":\"pagination\"");
            continue;
        }
        write_name(truncator, member);
        if (*member.value.data == '{' && depth < MAX_DEPTH)
            copy_without_cursors(truncator, join_path(arena, path, member.name), member.value,
                                 depth + 1);
        else
            buffer_append(&truncator->out, member.value);
    }
    buffer_append_byte(&truncator->out, '}');
}

struct span truncate_json(struct arena *arena, struct span object, size_t max,
                          struct truncation_hints hints)
{
    struct truncator truncator = {.out.arena = arena, .notes.arena = arena};
    for (size_t attempt = 1, reserve = strlen(hints.general) + 200;; attempt++) {
        size_t capacity = max > reserve + strlen("{}") ? max - reserve : strlen("{}");
        truncator.out.len = truncator.notes.len = truncator.note_count =
            truncator.partial_list_count = 0;
        truncate_object(&truncator, SPAN(""), object, capacity, 0);
        bool is_one_list =
            hints.one_list && truncator.note_count == 1 && truncator.partial_list_count == 1;
        struct span truncated = buffer_to_span(&truncator.out);
        truncator.out = (struct buffer){.arena = arena};
        copy_without_cursors(&truncator, SPAN(""), truncated, 0);
        size_t retained_bytes = truncator.out.len--;
        json_write_raw_member(&truncator.out, "_truncated", SPAN("{\"leftOut\":["));
        buffer_append(&truncator.out, buffer_to_span(&truncator.notes));
        buffer_append_byte(&truncator.out, ']');
        json_write_string_member(&truncator.out, "hint",
                                 is_one_list ? hints.one_list : hints.general);
        buffer_append_string(&truncator.out, "}}");
        if (truncator.out.len <= max || attempt == MAX_ATTEMPTS)
            return buffer_to_span(&truncator.out);
        reserve = (truncator.out.len - retained_bytes) * attempt;
    }
}
