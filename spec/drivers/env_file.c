/* Exposes core/env_file to the specs. Each line of input is a file's text as a JSON string. Each
 * line of output is its assignments, as a JSON list of [name, value]. */
#include "core/env_file.h"
#include "json/write.h"
#include <stdio.h>
#include <stdlib.h>

int main()
{
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        struct arena arena = {};
        struct json_error error;
        struct env_entry *entries;
        const cJSON *text = json_parse_lenient(&arena, span_from_string(line), &error);
        size_t count = env_file_parse(&entries, &arena, span_from_string(text->valuestring));
        cJSON *assignments = json_new_array(&arena);
        for (size_t i = 0; i < count; i++) {
            if (!entries[i].name)
                continue;
            cJSON *pair = json_push(assignments, json_new_array(&arena));
            json_push_string(&arena, pair, entries[i].name);
            json_push_string(&arena, pair, entries[i].value);
        }
        puts(json_print(&arena, assignments).data);
        arena_free(&arena);
    }
    free(line);
    return 0;
}
