#include "schema/pattern.h"
#include "base/budget.h"
#include "base/interrupt.h"
#include "json/json.h"
#include <pthread.h>
#include <stdlib.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { HEAP_LIMIT_KIB = 64 << 10, UNBUDGETED_BYTES = 32 << 10, BYTES_PER_STEP = 16 };

/* Character class contents. Each ends in a set, so that a following `-` cannot form a range. */
#define SPACES "\\t-\\r\\u2028\\u2029\\uFEFF\\p{Zs}"
#define NOT_SPACES                                                                                 \
    "\\x00-\\x08\\x0E-\\x1F!-\\x9F\\xA1-\\u167F\\u1681-\\u1FFF\\u200B-\\u2027\\u202A-\\u202E"      \
    "\\u2030-\\u205E\\u2060-\\u2FFF\\u3001-\\uFEFE\\uFF00-\\u{10FFFF}\\d"

/* Tokens that PCRE2 interprets differently, with replacements outside and inside a class. */
static const struct rewrite {
    const char *source, *outside, *inside;
} rewrites[] = {
    {".", "[^\\n\\r\\u2028\\u2029]", "\\."},
    {"[", "[", "\\["},
    {":", ":", "\\:"},
    {"\\s", "[" SPACES "]", SPACES},
    {"\\S", "[^" SPACES "]", NOT_SPACES},
    /* In a class with a \p, PCRE2 10.42 omits code points above U+00FF from \D and \W. */
    {"\\D", "\\D", "\\x00-/:-\\u{10FFFF}\\p{Zs}"},
    {"\\W", "\\W", "\\x00-/:-@\\[-\\^`{-\\u{10FFFF}\\p{Zs}"},
    {"\\v", "\\x0B", "\\x0B"},
    {"\\p{Letter}", "\\p{L}", "\\p{L}"},
    {"\\p{Number}", "\\p{N}", "\\p{N}"},
    {"\\p{digit}", "\\p{Nd}", "\\p{Nd}"},
};

/* Appends the token at `cursor` in PCRE2's syntax, and returns its length in the source. */
static size_t translate_token(struct buffer *out, const char *cursor, const char *end,
                              bool in_class)
{
    /* PCRE2 has an empty class, but one that fails even under `*`. */
    if (!in_class && cursor[0] == '[' && cursor[1] == ']') {
        buffer_append_string(out, "[^\\s\\S]");
        return 2;
    }
    if (*cursor == '\\' && json_is_surrogate_pair(cursor, end)) {
        int high = json_parse_escaped_unit(cursor, end) - 0xD800,
            low = json_parse_escaped_unit(cursor + 6, end);
        buffer_append_format(out, "\\u{%X}", (unsigned)(0x10000 + high * 0x400 + low - 0xDC00));
        return 12;
    }
    for (const struct rewrite *rewrite = rewrites; rewrite < rewrites + COUNT(rewrites);
         rewrite++) {
        if (*cursor == *rewrite->source &&
            span_starts_with(span_from_range(cursor, end), rewrite->source)) {
            buffer_append_string(out, in_class ? rewrite->inside : rewrite->outside);
            return strlen(rewrite->source);
        }
    }
    size_t len = *cursor == '\\' && cursor + 1 < end ? 2 : 1;
    buffer_append(out, (struct span){cursor, len});
    return len;
}

/* Whether `cursor` is at syntax that JavaScript rejects and that changes PCRE2's behaviour. */
static bool is_pcre_only_syntax(const char *cursor, bool in_class)
{
    if (cursor[0] == '\\')
        return cursor[1] && strchr("ACEGHKNQRVXZaeghoz", cursor[1]);
    return !in_class && cursor[0] == '(' &&
           (cursor[1] == '*' || (cursor[1] == '?' && !strchr(":=!<", cursor[2])));
}

static const char *translate_pattern(struct buffer *out, struct pattern *pattern,
                                     struct span source)
{
    bool in_class = false;
    for (const char *cursor = source.data, *end = cursor + source.len; cursor < end;) {
        if (is_pcre_only_syntax(cursor, in_class))
            return "it uses syntax that JavaScript does not have";
        size_t repeat = *cursor == '{' ? strtoul(cursor + 1, nullptr, 10) : 0;
        if (repeat > pattern->max_repeat_count)
            pattern->max_repeat_count = repeat < UINT16_MAX ? repeat : UINT16_MAX;
        char first = *cursor;
        cursor += translate_token(out, cursor, end, in_class);
        in_class = in_class ? first != ']' : first == '[' && cursor[-1] == '[';
    }
    return nullptr;
}

static bool is_numeric_pattern(const char *source)
{
    if (*source != '^' || !span_ends_with(span_from_string(source), "$") || strstr(source, "[^"))
        return false;
    for (const char *cursor = source; *cursor; cursor++)
        if (*cursor == '\\' ? !*++cursor || !strchr("d.+-", *cursor)
                            : !strchr("0123456789^$[]{}()|?:*+,-", *cursor))
            return false;
    return strstr(source, "\\d") || strstr(source, "-9");
}

const char *pattern_compile(struct pattern *pattern, struct arena *arena, const char *source)
{
    *pattern = (struct pattern){.source = source, .is_numeric = is_numeric_pattern(source)};
    struct buffer translated = {.arena = arena};
    const char *error_message =
        translate_pattern(&translated, pattern, json_get_bytes(arena, source));
    if (error_message)
        return error_message;

    int error = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset;
    pcre2_compile_context *context = pcre2_compile_context_create(nullptr);
    if (context) {
        struct span text = buffer_to_span(&translated);
        pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
        pattern->code = pcre2_compile((PCRE2_SPTR)text.data, text.len,
                                      PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                                          PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                                          PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE,
                                      &error, &offset, context);
        pcre2_compile_context_free(context);
    }
    if (!pattern->code) {
        char reason[160];
        pcre2_get_error_message(error, (PCRE2_UCHAR *)reason, sizeof reason);
        return arena_copy(arena, span_from_string(reason));
    }
    uint32_t highest_reference = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_BACKREFMAX, &highest_reference);
    pattern->has_backreference = highest_reference > 0;
    return nullptr;
}

void pattern_free(struct pattern *pattern)
{
    pcre2_code_free(pattern->code);
}

/* PCRE2's match limit restarts at each position, so it does not bound the total. A callout before
 * each item counts steps instead, including the distance moved, because one item can consume much
 * text. */
struct match_budget {
    int64_t budget;
    size_t position, bytes, bytes_per_item;
};

static int on_pcre_callout(pcre2_callout_block *block, void *argument)
{
    struct match_budget *match_budget = argument;
    size_t from = match_budget->position, to = block->current_position;
    match_budget->position = to;
    match_budget->bytes += match_budget->bytes_per_item + (to > from ? to - from : from - to);
    bool is_exceeded = (int64_t)(match_budget->bytes / BYTES_PER_STEP) > match_budget->budget;
    return is_exceeded || is_interrupted() ? PCRE2_ERROR_CALLOUT : 0;
}

/* Backtracking can use 100 times the subject's size, so large blocks count against the memory
 * budget. */
union block_header {
    size_t budgeted;
    max_align_t alignment;
};

static void *allocate_block(size_t size, void *)
{
    size_t budgeted = size > UNBUDGETED_BYTES ? size : 0;
    if (budgeted && !budget_acquire(budgeted))
        return nullptr;
    union block_header *header = malloc(sizeof *header + size);
    if (!header) {
        budget_release(budgeted);
        return nullptr;
    }
    header->budgeted = budgeted;
    return header + 1;
}

static void free_block(void *block, void *)
{
    union block_header *header = block ? (union block_header *)block - 1 : nullptr;
    if (header && header->budgeted)
        budget_release(header->budgeted);
    free(header);
}

static pcre2_general_context *allocator;

static void create_allocator()
{
    allocator = pcre2_general_context_create(allocate_block, free_block, nullptr);
}

static bool matcher_open(struct matcher *matcher)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_allocator);
    if (!matcher->data)
        matcher->data = pcre2_match_data_create(1, allocator);
    if (!matcher->context && (matcher->context = pcre2_match_context_create(allocator))) {
        pcre2_set_heap_limit(matcher->context, HEAP_LIMIT_KIB);
        pcre2_set_match_limit(matcher->context, UINT32_MAX);
    }
    return matcher->data && matcher->context;
}

enum match pattern_match(const struct pattern *pattern, struct matcher *matcher, struct span text,
                         int64_t *budget)
{
    if (!matcher_open(matcher))
        return MATCH_NO_MEMORY;
    /* No callout reports the bytes read by a counted repeat or a backreference that fails. */
    size_t untracked_bytes = pattern->has_backreference ? text.len : pattern->max_repeat_count;
    struct match_budget match_budget = {.budget = *budget,
                                        .bytes_per_item = BYTES_PER_STEP + untracked_bytes};
    pcre2_set_callout(matcher->context, on_pcre_callout, &match_budget);
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.len, 0, 0, matcher->data,
                             matcher->context);
    *budget -= (int64_t)(match_budget.bytes / BYTES_PER_STEP);
    if (result == PCRE2_ERROR_NOMEMORY)
        return MATCH_NO_MEMORY;
    return result >= 0                     ? MATCH_YES
           : result == PCRE2_ERROR_NOMATCH ? MATCH_NO
                                           : MATCH_BUDGET_EXCEEDED;
}

void matcher_free(struct matcher *matcher)
{
    if (matcher->data)
        pcre2_match_data_free(matcher->data);
    if (matcher->context)
        pcre2_match_context_free(matcher->context);
}
