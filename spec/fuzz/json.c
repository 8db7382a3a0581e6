/* Fuzzes the JSON scanner, parser and writers, whose results must be consistent for any input. */
#include "base/string.h"
#include "support/fuzz.h"
#include "json/equal.h"
#include "json/write.h"

static void assert_same_child_count(struct span text, const cJSON *tree)
{
    struct json_scan scan;
    struct span key, value;
    bool is_array = cJSON_IsArray(tree) || (text.len && text.data[0] == '[');
    int count = 0;
    json_enter(&scan, text, is_array ? '[' : '{');
    while (json_next(&scan, &key, &value))
        count++;
    if (cJSON_IsArray(tree) || cJSON_IsObject(tree))
        EXPECT(!scan.error_message && count == cJSON_GetArraySize(tree));
    (void)json_find_member(text, "data");
}

static void assert_round_trip(struct arena *arena, const cJSON *tree)
{
    struct span compact = json_print(arena, tree);
    const cJSON *reparsed = fuzz_parse(arena, compact);
    EXPECT(reparsed && json_equal(tree, reparsed) &&
           span_equal(compact, json_print(arena, reparsed)));

    struct buffer readable = {.arena = arena};
    json_write_pretty(&readable, json_copy(arena, tree));
    reparsed = fuzz_parse(arena, buffer_to_span(&readable));
    EXPECT(reparsed && span_equal(compact, json_print(arena, reparsed)));
}

static void assert_string_round_trip(struct arena *arena, struct span bytes)
{
    struct buffer quoted = {.arena = arena};
    json_write_string(&quoted, bytes);
    const cJSON *string = fuzz_parse(arena, buffer_to_span(&quoted));
    EXPECT(cJSON_IsString(string));
    if (utf8_is_valid(bytes))
        EXPECT(span_equal(bytes, json_get_bytes(arena, string->valuestring)));
}

void fuzz_run_input(struct call *call, struct span input)
{
    struct json_scan scan;
    struct json_error error;
    const cJSON *lenient_tree = json_parse_lenient(call->arena, input, &error);
    EXPECT(json_scan(&scan, input, JSON_MAX_DEPTH) == (lenient_tree != nullptr));
    assert_same_child_count(input, lenient_tree);
    assert_string_round_trip(call->arena, input);

    const cJSON *tree = json_parse(call->arena, input, 64, &error);
    if (!tree) {
        fuzz_assert_printable(error.message);
        return;
    }
    EXPECT(lenient_tree && json_equal(tree, lenient_tree));
    assert_round_trip(call->arena, tree);
}
