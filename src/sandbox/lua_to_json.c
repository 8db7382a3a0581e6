/* Lua to JSON. */
#include "base/interrupt.h"
#include "base/string.h"
#include "core/settings.h"
#include "net/redact.h"
#include "sandbox/value.h"
#include "json/path.h"
#include "json/write.h"
#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 250, RESERVE_STEP = 256 << 10, MAX_PATH_SEGMENTS = 8 };

struct writer {
    lua_State *L;
    struct buffer out;
    size_t reserved;
    const char *label;
    enum secret_mode secrets;
    /* The keys of the objects being written, as a stack of spans. Their tables keep them alive. */
    struct buffer keys;
};

/* The path to the current value, for errors: `key`, or `index` if that is nullptr. */
struct path_segment {
    const struct path_segment *parent;
    const char *key;
    lua_Integer index;
    int depth;
};

MAY_RAISE static void raise_encode_error(struct writer *writer, const struct path_segment *segment,
                                         const char *error_message)
{
    struct arena *arena = binding_get_call(writer->L)->arena;
    struct sandbox *sandbox = sandbox_from_state(writer->L);
    const char *suffix = "";
    for (; segment->parent; segment = segment->parent) {
        if (segment->key && !segment->parent->parent)
            strncpy(sandbox->unencodable_key, segment->key, sizeof sandbox->unencodable_key - 1);
        if (segment->depth <= MAX_PATH_SEGMENTS)
            suffix = segment->key
                         ? json_path_prepend_member(arena, span_from_string(segment->key), suffix)
                         : json_path_prepend_index(arena, (size_t)segment->index, suffix);
    }
    luaL_error(writer->L, "%s cannot be JSON: %s %s", writer->label,
               *suffix ? json_path_format(arena, "", suffix) : "it", error_message);
}

/* Shared tables and strings let a small value serialize to a huge text, so the output is limited.
 */
MAY_RAISE static void reserve_output(struct writer *writer, size_t extra)
{
    size_t size = writer->out.len + extra;
    if (size <= writer->reserved)
        return;
    struct call *call = binding_get_call(writer->L);
    size_t increment = size - writer->reserved + RESERVE_STEP;
    if (size > settings.lua_bytes)
        call_fail(call, ERROR_LIMIT, "As JSON, %s exceeds the limit of %ju bytes (SOLUA_LUA_BYTES)",
                  writer->label, (uintmax_t)settings.lua_bytes);
    else if (!arena_reserve(writer->out.arena, RESPONSE_COPY_COUNT * increment))
        call_fail_busy(call);
    else
        writer->reserved += increment;
    if (size > writer->reserved)
        binding_raise(writer->L);
    if (writer->reserved > settings.lua_bytes)
        writer->reserved = settings.lua_bytes;
}

MAY_RAISE static void write_string(struct writer *writer, const struct path_segment *segment,
                                   struct span text)
{
    const char *end = text.data + text.len;
    struct span remainder = span_from_range(json_skip_plain(text.data, end), end);
    if (!utf8_is_valid(remainder))
        raise_encode_error(writer, segment,
                           "is not UTF-8 text (use codec.base64_encode for bytes)");
    reserve_output(writer, text.len);
    json_write_string(&writer->out, text);
}

MAY_RAISE static void write_value(struct writer *writer, const struct path_segment *segment);

MAY_RAISE static size_t count_entries(lua_State *L, int table)
{
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        count++;
    return count;
}

MAY_RAISE static void write_array(struct writer *writer, const struct path_segment *segment,
                                  size_t count)
{
    buffer_append_byte(&writer->out, '[');
    for (lua_Integer index = 1; index <= (lua_Integer)count; index++) {
        if (lua_rawgeti(writer->L, -1, index) == LUA_TNIL)
            raise_encode_error(writer, segment,
                               "is a list with holes or named keys (use json.null for a gap)");
        json_write_comma(&writer->out);
        value_restore_notation(writer->L, lua_gettop(writer->L) - 1, nullptr, index);
        write_value(writer, &(struct path_segment){segment, nullptr, index, segment->depth + 1});
    }
    buffer_append_byte(&writer->out, ']');
}

/* The member's value is on top. */
MAY_RAISE static void write_member(struct writer *writer, const struct path_segment *segment,
                                   int table, struct span key)
{
    json_write_comma(&writer->out);
    write_string(writer, segment, key);
    buffer_append_byte(&writer->out, ':');
    value_restore_notation(writer->L, table, key.data, 0);
    write_value(writer, &(struct path_segment){segment, key.data, 0, segment->depth + 1});
}

static int compare_keys(const void *left, const void *right)
{
    if (is_interrupted())
        return 0;
    const struct span *a = left, *b = right;
    int order = memcmp(a->data, b->data, a->len < b->len ? a->len : b->len);
    return order ? order : (a->len > b->len) - (a->len < b->len);
}

/* Writes the members that the key list on top of the stack names, in its order. Replaces the list
 * with the set of written keys, and returns their count. */
MAY_RAISE static size_t write_in_original_order(struct writer *writer,
                                                const struct path_segment *segment, int table,
                                                size_t count)
{
    lua_State *L = writer->L;
    int key_order = lua_gettop(L), written = key_order + 1;
    size_t written_count = 0;
    lua_createtable(L, 0, (int)count);
    for (lua_Integer index = 1; lua_rawgeti(L, key_order, index) == LUA_TSTRING; index++) {
        struct span key = binding_check_span(L, -1);
        lua_pushvalue(L, -1);
        bool is_duplicate = lua_rawget(L, written) != LUA_TNIL;
        lua_copy(L, -2, -1);
        if (!is_duplicate && lua_rawget(L, table) != LUA_TNIL) {
            write_member(writer, segment, table, key);
            lua_pushboolean(L, true);
            lua_rawset(L, written);
            written_count++;
        }
        lua_settop(L, written);
    }
    lua_pop(L, 1);
    lua_replace(L, key_order);
    return written_count;
}

/* Writes, sorted, the members that are not in the set on top, which may be nil. */
MAY_RAISE static void write_in_name_order(struct writer *writer, const struct path_segment *segment,
                                          int table)
{
    lua_State *L = writer->L;
    int written = lua_gettop(L);
    size_t start = writer->keys.len;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING)
            raise_encode_error(writer, segment,
                               "has a key that is not a string, and is not a list from 1");
        struct span key = binding_check_span(L, -2);
        lua_copy(L, -2, -1);
        if (lua_isnil(L, written) || lua_rawget(L, written) == LUA_TNIL)
            buffer_append(&writer->keys, (struct span){(const char *)&key, sizeof key});
    }
    size_t end = writer->keys.len;
    sandbox_begin_interruptible(L);
    qsort(buffer_reserve(&writer->keys, 0) - (end - start), (end - start) / sizeof(struct span),
          sizeof(struct span), compare_keys);
    sandbox_end_interruptible(L);
    for (size_t offset = start; offset < end; offset += sizeof(struct span)) {
        struct span key;
        memcpy(&key, writer->keys.data + offset, sizeof key);
        binding_push_span(L, key);
        lua_rawget(L, table);
        write_member(writer, segment, table, key);
    }
    writer->keys.len = start;
}

MAY_RAISE static void write_table(struct writer *writer, const struct path_segment *segment)
{
    lua_State *L = writer->L;
    int table = lua_gettop(L);
    if (segment->depth >= MAX_DEPTH)
        binding_fail(L, ERROR_LIMIT,
                     "As JSON, %s exceeds the nesting limit of %d levels; is it cyclic?",
                     writer->label, MAX_DEPTH);
    luaL_checkstack(L, 14, nullptr);
    size_t count = count_entries(L, table);
    lua_Integer kind = 0;
    if (lua_getmetatable(L, table) && lua_rawgeti(L, -1, TABLE_KIND_INDEX) == LUA_TNUMBER)
        kind = lua_tointeger(L, -1);
    if (kind == TABLE_KIND_ARRAY || (kind != TABLE_KIND_OBJECT && lua_rawlen(L, table) > 0)) {
        lua_settop(L, table);
        write_array(writer, segment, count);
        return;
    }
    buffer_append_byte(&writer->out, '{');
    lua_settop(L, kind == TABLE_KIND_OBJECT ? table + 1 : table);
    if (kind == TABLE_KIND_OBJECT)
        count -= write_in_original_order(writer, segment, table, count);
    else
        lua_pushnil(L);
    if (count)
        write_in_name_order(writer, segment, table);
    buffer_append_byte(&writer->out, '}');
    lua_settop(L, table);
}

MAY_RAISE static void write_userdata(struct writer *writer, const struct path_segment *segment)
{
    lua_State *L = writer->L;
    const uint64_t *amount = luaL_testudata(L, -1, AMOUNT_CLASS);
    struct span exact = value_get_userdata_string(L, -1, EXACT_CLASS);
    struct span secret = value_get_userdata_string(L, -1, SECRET_CLASS);
    if (amount) {
        buffer_append_byte(&writer->out, '"');
        buffer_append_unsigned(&writer->out, *amount);
        buffer_append_byte(&writer->out, '"');
    } else if (exact.data) {
        buffer_append(&writer->out, exact);
    } else if (secret.data && writer->secrets != SECRETS_REJECT) {
        write_string(writer, segment, writer->secrets == SECRETS_INCLUDE ? secret : SPAN(REDACTED));
    } else {
        raise_encode_error(writer, segment,
                           secret.data ? "is a secret, which can only go into a request"
                                       : "is not data");
    }
}

/* Writes the value on top, and pops it. */
MAY_RAISE static void write_value(struct writer *writer, const struct path_segment *segment)
{
    lua_State *L = writer->L;
    char printed[FLOAT_STRING_SIZE];
    int type = lua_type(L, -1);
    sandbox_check_time(L);
    reserve_output(writer, 0);
    if (type == LUA_TSTRING)
        write_string(writer, segment, binding_check_span(L, -1));
    else if (type == LUA_TTABLE)
        write_table(writer, segment);
    else if (lua_isinteger(L, -1))
        buffer_append_signed(&writer->out, lua_tointeger(L, -1));
    else if (type == LUA_TNUMBER && isfinite(lua_tonumber(L, -1)))
        buffer_append(&writer->out, value_format_float(printed, lua_tonumber(L, -1)));
    else if (type == LUA_TBOOLEAN)
        buffer_append_string(&writer->out, lua_toboolean(L, -1) ? "true" : "false");
    else if (type == LUA_TNIL || type == LUA_TLIGHTUSERDATA)
        buffer_append_string(&writer->out, "null");
    else if (type == LUA_TUSERDATA)
        write_userdata(writer, segment);
    else
        raise_encode_error(writer, segment,
                           type == LUA_TNUMBER ? "is not a finite number" : "is a function");
    lua_pop(L, 1);
}

MAY_RAISE struct span value_to_json(lua_State *L, int index, struct arena *arena, const char *label,
                                    enum secret_mode secrets)
{
    struct writer writer = {.L = L,
                            .out.arena = arena,
                            .reserved = RESERVE_STEP,
                            .label = label,
                            .secrets = secrets,
                            .keys.arena = binding_get_call(L)->arena};
    lua_pushvalue(L, index);
    write_value(&writer, &(struct path_segment){});
    return buffer_to_span(&writer.out);
}
