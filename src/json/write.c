#include "json/write.h"
#include "base/string.h"

/* Writes the character at `cursor`, and returns its length. */
static size_t write_special_character(struct buffer *out, const char *cursor, const char *end)
{
    static const char *const short_escapes[] = {['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n",
                                                ['\f'] = "\\f", ['\r'] = "\\r", ['"'] = "\\\"",
                                                ['\\'] = "\\\\"};
    uint32_t code_point;
    size_t len = utf8_decode(&code_point, cursor, end);
    if (!len) {
        bool is_nul = span_starts_with(span_from_range(cursor, end), "\xC0\x80");
        buffer_append_string(out, is_nul ? "\\u0000" : "\xEF\xBF\xBD");
        return is_nul ? 2 : 1;
    }
    if (code_point >= ' ' && code_point != '"' && code_point != '\\') {
        buffer_append(out, (struct span){cursor, len});
    } else if (short_escapes[code_point]) {
        buffer_append(out, (struct span){short_escapes[code_point], 2});
    } else {
        buffer_append_string(out, code_point < 16 ? "\\u000" : "\\u001");
        buffer_append_byte(out, "0123456789abcdef"[code_point % 16]);
    }
    return len;
}

/* Writes plain bytes and quotes, which make up nearly all of JSON nested in a string. Each step
 * copies a full block and keeps its plain prefix. Returns the first position not written. */
static const char *write_plain_run(struct buffer *out, const char *cursor, const char *end)
{
    enum { BATCH_BYTES = 4096 };
    end = end - cursor > BATCH_BYTES ? cursor + BATCH_BYTES : end;
    char *output = buffer_reserve(out, 2 * (size_t)(end - cursor));
    while (cursor < end) {
        size_t plain_bytes = json_count_plain_bytes(cursor, end);
        if (end - cursor >= JSON_BLOCK_BYTES)
            memcpy(output, cursor, JSON_BLOCK_BYTES);
        else
            memcpy(output, cursor, plain_bytes);
        cursor += plain_bytes, output += plain_bytes;
        if (plain_bytes == JSON_BLOCK_BYTES)
            continue;
        if (cursor == end || *cursor != '"')
            break;
        *output++ = '\\';
        *output++ = *cursor++;
    }
    out->len = (size_t)(output - out->data);
    return cursor;
}

void json_write_escaped(struct buffer *out, struct span text)
{
    if (!text.len)
        return;
    for (const char *cursor = text.data, *end = cursor + text.len;
         (cursor = write_plain_run(out, cursor, end)) < end;)
        cursor += write_special_character(out, cursor, end);
}

void json_write_string(struct buffer *out, struct span text)
{
    buffer_append_byte(out, '"');
    json_write_escaped(out, text);
    buffer_append_byte(out, '"');
}

void json_write_comma(struct buffer *out)
{
    if (out->len && out->data[out->len - 1] != '{' && out->data[out->len - 1] != '[')
        buffer_append_byte(out, ',');
}

void json_write_name(struct buffer *out, const char *name)
{
    json_write_comma(out);
    json_write_string(out, span_from_string(name));
    buffer_append_byte(out, ':');
}

void json_write_string_member(struct buffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    json_write_name(out, name);
    json_write_string(out, span_from_string(text));
}

void json_write_raw_member(struct buffer *out, const char *name, struct span json)
{
    if (!json.data)
        return;
    json_write_name(out, name);
    buffer_append(out, json);
}

void json_write(struct buffer *out, const cJSON *node)
{
    int type = node ? node->type : cJSON_NULL;
    if (type == cJSON_Object || type == cJSON_Array) {
        buffer_append_byte(out, type == cJSON_Object ? '{' : '[');
        JSON_FOR_EACH (item, node) {
            if (type == cJSON_Object)
                json_write_name(out, item->string);
            else
                json_write_comma(out);
            json_write(out, item);
        }
        buffer_append_byte(out, type == cJSON_Object ? '}' : ']');
    } else if (type == cJSON_String) {
        json_write_string(out, span_from_string(node->valuestring));
    } else if (type == cJSON_Raw) {
        buffer_append_string(out, node->valuestring);
    } else {
        buffer_append_string(out, type == cJSON_True    ? "true"
                                  : type == cJSON_False ? "false"
                                                        : "null");
    }
}

struct span json_print(struct arena *arena, const cJSON *node)
{
    struct buffer out = {.arena = arena};
    json_write(&out, node);
    return buffer_to_span(&out);
}

/* cJSON_Minify misreads a string that ends with a backslash. */
struct span json_minify(struct arena *arena, struct span json)
{
    if (!json.len || (!memchr(json.data, '\n', json.len) && !memchr(json.data, '\r', json.len)))
        return json;
    struct buffer out = {.arena = arena};
    char *output = buffer_reserve(&out, json.len);
    bool quoted = false, escaped = false;
    for (const char *cursor = json.data; cursor < json.data + json.len; cursor++) {
        quoted ^= *cursor == '"' && !escaped;
        escaped = *cursor == '\\' && !escaped;
        if (quoted || (unsigned char)*cursor > ' ')
            output[out.len++] = *cursor;
    }
    return buffer_to_span(&out);
}

/* Appends `json`, escaping each character that a terminal would interpret. */
static void append_terminal_safe(struct buffer *out, struct span json)
{
    for (size_t len; json.len; json = span_skip(json, len)) {
        uint32_t code_point = 0;
        len = utf8_decode(&code_point, json.data, json.data + json.len);
        len += !len;
        if (!string_is_unsafe_code_point(code_point))
            buffer_append(out, (struct span){json.data, len});
        else if (code_point > 0xFFFF)
            buffer_append_format(out, "\\u%04x\\u%04x", 0xD7C0 + (code_point >> 10),
                                 0xDC00 + (code_point & 0x3FF));
        else
            buffer_append_format(out, "\\u%04x", code_point);
    }
}

static void append_newline(struct buffer *out, size_t depth)
{
    buffer_append_byte(out, '\n');
    memset(buffer_reserve(out, depth * 2), ' ', depth * 2);
    out->len += depth * 2;
}

static void write_indented(struct buffer *out, struct buffer *scratch, const cJSON *node,
                           size_t depth)
{
    if (!json_get_first_child(node)) {
        scratch->len = 0;
        json_write(scratch, node);
        append_terminal_safe(out, buffer_to_span(scratch));
        return;
    }
    bool object = node->type == cJSON_Object;
    buffer_append_byte(out, object ? '{' : '[');
    JSON_FOR_EACH (item, node) {
        json_write_comma(out);
        append_newline(out, depth + 1);
        if (object) {
            scratch->len = 0;
            json_write_name(scratch, item->string);
            append_terminal_safe(out, buffer_to_span(scratch));
            buffer_append_byte(out, ' ');
        }
        write_indented(out, scratch, item, depth + 1);
    }
    append_newline(out, depth);
    buffer_append_byte(out, object ? '}' : ']');
}

void json_write_pretty(struct buffer *out, const cJSON *node)
{
    write_indented(out, &(struct buffer){.arena = out->arena}, node, 0);
}
