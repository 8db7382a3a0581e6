#include "cli/review_text.h"
#include "base/string.h"
#include "proposal/record.h"

/* Narrow enough that the terminal never wraps untrusted text to the start of a line. */
enum { WRAP_BYTES = 70 };

static const char *get_display_string(const cJSON *object, const char *name)
{
    const char *text = json_get_string(object, name);
    return text ? text : "";
}

static void append_wrapped(struct buffer *out, const char *margin, struct span text)
{
    while (text.len) {
        struct span line = string_truncate(text, WRAP_BYTES);
        const char *space = line.len < text.len ? memrchr(line.data, ' ', line.len) : nullptr;
        line.len = space ? (size_t)(space - line.data) + 1 : line.len;
        buffer_append_format(out, "%s%.*s\n", margin, SPAN_ARG(line));
        text = span_skip(text, line.len);
    }
}

static void append_labelled(struct buffer *out, const char *margin, const cJSON *lines)
{
    JSON_FOR_EACH (line, lines)
        append_wrapped(
            out, margin,
            span_from_string(arena_format(out->arena, "%s: %s", get_display_string(line, "label"),
                                          get_display_string(line, "text"))));
}

static void append_warnings(struct buffer *out, const cJSON *warnings)
{
    JSON_FOR_EACH (warning, warnings) {
        buffer_append_format(out, "\nWARNING: %s\n", get_display_string(warning, "title"));
        append_wrapped(out, "  ", span_from_string(get_display_string(warning, "text")));
        buffer_append_format(out, "  Account %s\n", get_display_string(warning, "account"));
    }
}

static void append_summary(struct buffer *out, const cJSON *rows)
{
    JSON_FOR_EACH (row, rows) {
        const char *address = json_get_string(row, "address"), *mint = json_get_string(row, "mint");
        buffer_append_format(out, "  %s%s%s: %s\n", get_display_string(row, "label"),
                             address ? " " : "", address ? address : "",
                             get_display_string(row, "text"));
        if (mint && !address)
            buffer_append_format(out, "    of mint %s\n", mint);
    }
}

static void append_changes(struct buffer *out, const cJSON *changes)
{
    const char *account = "", *mint = "";
    if (json_get_first_child(changes))
        buffer_append_string(out, "\nWhat changes, from a simulation (fee included)\n");
    JSON_FOR_EACH (change, changes) {
        if (strcmp(account, get_display_string(change, "account")) != 0) {
            account = get_display_string(change, "account");
            buffer_append_format(out, "  %s\n  %s\n", get_display_string(change, "subject"),
                                 account);
            mint = "";
        }
        if (strcmp(mint, get_display_string(change, "mint")) != 0)
            buffer_append_format(out, "    of mint %s\n",
                                 mint = get_display_string(change, "mint"));
        buffer_append_format(out, "      %s\n", get_display_string(change, "text"));
    }
}

static void append_instruction(struct buffer *out, const cJSON *instruction)
{
    if (json_get(instruction, "transaction"))
        buffer_append_format(out, "\nTransaction %ju, instruction",
                             proposal_get_number(instruction, "transaction") + 1);
    else
        buffer_append_string(out, "\nInstruction");
    const char *name = json_get_string(instruction, "name");
    buffer_append_format(out, " %ju: %s\n  Program %s %s\n",
                         proposal_get_number(instruction, "index") + 1, name ? name : "not decoded",
                         get_display_string(instruction, "program"),
                         get_display_string(instruction, "programName"));
    if (json_get(instruction, "namedBy"))
        buffer_append_format(out, "  (Names are the publisher's, from its %s.)\n",
                             get_display_string(instruction, "namedBy"));
    append_labelled(out, "    > ", json_get(instruction, "args"));
    JSON_FOR_EACH (account, json_get(instruction, "accounts"))
        buffer_append_format(out, "    %-44s %-15s %s\n", get_display_string(account, "pubkey"),
                             get_display_string(account, "rights"),
                             get_display_string(account, "name"));
    if (!name || json_get(instruction, "namedBy"))
        append_wrapped(out, "    data ", span_from_string(get_display_string(instruction, "data")));
}

/* A terminal cannot collapse the program log, so print it only for a failure. */
static void append_untrusted(struct buffer *out, const cJSON *review)
{
    const cJSON *claims = json_get(review, "claims");
    const cJSON *logs = json_get_boolean(review, "signable") ? nullptr : json_get(review, "logs");
    if (json_get_first_child(claims) || json_get_first_child(logs))
        buffer_append_string(
            out, "\nUntrusted text: what the publisher, the program or the tool says\n");
    append_labelled(out, "  | ", claims);
    JSON_FOR_EACH (line, logs)
        append_wrapped(out, "  | ", span_from_string(line->valuestring));
}

const char *review_format_text(struct arena *arena, const cJSON *review)
{
    struct buffer out = {.arena = arena};
    buffer_append_format(&out, "Proposal %s\n", get_display_string(review, "proposalId"));
    JSON_FOR_EACH (fact, json_get(review, "facts"))
        buffer_append_format(&out, "  %-12s %s\n", get_display_string(fact, "label"),
                             get_display_string(fact, "text"));
    append_changes(&out, json_get(review, "changes"));
    JSON_FOR_EACH (instruction, json_get(review, "instructions"))
        append_instruction(&out, instruction);
    append_untrusted(&out, review);
    /* A terminal shows the end of its output, so these are next to the prompt. */
    if (json_get_first_child(json_get(review, "summary")))
        buffer_append_string(&out, "\nSummary\n");
    append_summary(&out, json_get(review, "summary"));
    append_warnings(&out, json_get(review, "warnings"));
    return buffer_to_span(&out).data;
}

const char *review_format_outcome(struct arena *arena, const cJSON *review)
{
    struct buffer out = {.arena = arena};
    const cJSON *outcome = json_get(review, "outcome");
    buffer_append_format(&out, "%s. %s\n", get_display_string(outcome, "title"),
                         get_display_string(outcome, "payment"));
    append_summary(&out, json_get(review, "summary"));
    buffer_append_format(&out, "%s\n", get_display_string(outcome, "nextStep"));
    return buffer_to_span(&out).data;
}
