/* JSON serialization into a buffer. The output is always valid UTF-8. */
#pragma once
#include "json/json.h"

/* Writes `node` compactly, with each number as it was parsed. nullptr is written as `null`. */
void json_write(struct buffer *out, const cJSON *node);
struct span json_print(struct arena *arena, const cJSON *node);
/* Returns the valid `json` on one line: unchanged if it has no line break, otherwise minified. */
struct span json_minify(struct arena *arena, struct span json);
/* Writes `node` indented for display, escaping each character that a terminal would interpret. */
void json_write_pretty(struct buffer *out, const cJSON *node);

/* Writes `text` as a JSON string. C0 80 is U+0000; any other malformed byte becomes U+FFFD. */
void json_write_string(struct buffer *out, struct span text);
/* Writes `text` as json_write_string does, without the quotes. */
void json_write_escaped(struct buffer *out, struct span text);

/* json_write_comma writes a comma unless a container has just opened. json_write_name also writes
 * `"name":`. */
void json_write_comma(struct buffer *out);
void json_write_name(struct buffer *out, const char *name);
/* Writes a member with the string value `text`, or nothing if `text` is nullptr. */
void json_write_string_member(struct buffer *out, const char *name, const char *text);
/* Writes a member with the serialized value `json`, or nothing if `json.data` is nullptr. */
void json_write_raw_member(struct buffer *out, const char *name, struct span json);
