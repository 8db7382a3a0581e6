#include "base/suggestion.h"
#include "base/string.h"
#include <ctype.h>

enum { MAX_NAME_BYTES = 80 };

static size_t get_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool is_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Returns the case-insensitive edit distance of `a` and `b`. A transposition counts as one edit. */
static size_t compute_edit_distance(struct span a, struct span b)
{
    size_t rows[3][MAX_NAME_BYTES + 1] = {};
    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3], *previous = rows[(i + 2) % 3],
               *second_previous = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            row[j] = get_min(get_min(previous[j], row[j - 1]) + 1,
                             previous[j - 1] + !is_same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = get_min(row[j], second_previous[j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

void suggestion_add_candidate(struct suggestion *suggestion, const char *candidate)
{
    struct span query = {suggestion->query, strnlen(suggestion->query, MAX_NAME_BYTES + 1)};
    struct span name = span_from_string(candidate);
    if (query.len > MAX_NAME_BYTES || name.len > MAX_NAME_BYTES)
        return;
    size_t distance = compute_edit_distance(query, name);
    size_t max_length = query.len > name.len ? query.len : name.len;
    if (distance <= (max_length + 1) / 3 &&
        (!suggestion->best_match || distance < suggestion->distance)) {
        suggestion->best_match = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_check_name(struct arena *arena, const char *noun, const char *name,
                                  const char *const *names)
{
    for (size_t i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return nullptr;
    struct suggestion suggestion = {.query = name ? name : ""};
    struct buffer list = {.arena = arena};
    for (size_t i = 0; names[i]; i++) {
        suggestion_add_candidate(&suggestion, names[i]);
        buffer_append_format(&list, "%s%s", i ? ", " : "", names[i]);
    }
    return arena_format(arena, "unknown %s %s%s valid %ss are %s", noun,
                        string_format_excerpt(arena, span_from_string(name), MAX_NAME_BYTES),
                        suggestion.best_match
                            ? arena_format(arena, "; did you mean %s? The", suggestion.best_match)
                            : "; the",
                        noun, buffer_to_span(&list).data);
}
