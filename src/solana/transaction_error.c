#include "solana/transaction_error.h"
#include "base/embedded.h"
#include "base/string.h"
#include "solana/programs.h"
#include <ctype.h>

/* Returns the entry for `key` in `table` of transaction_errors.json, or nullptr. */
static cJSON *find_entry(struct arena *arena, const char *table, const char *key)
{
    struct span entries = json_find_member(embedded_find("solana/transaction_errors.json"), table);
    struct span entry = json_find_member(entries, key);
    return entry.data ? json_parse_lenient(arena, entry, nullptr) : nullptr;
}

cJSON *transaction_find_anchor_error(struct arena *arena, uint32_t code)
{
    return find_entry(arena, "anchor", arena_format(arena, "%u", code));
}

/* Returns the variant of a serialized Rust enum: "Name", or {"Name": detail}. */
static const char *get_variant_name(const cJSON *node, const cJSON **detail)
{
    *detail = cJSON_IsObject(node) ? node->child : nullptr;
    if (*detail)
        return (*detail)->string;
    return cJSON_IsString(node) ? node->valuestring : "";
}

/* Returns the table's text for the variant `name`, or else `name` split into lowercase words. */
static const char *format_error_name(struct arena *arena, const char *name)
{
    const char *text = cJSON_GetStringValue(find_entry(arena, "variants", name));
    if (text)
        return text;
    struct buffer words = {.arena = arena};
    for (const char *cursor = name; isalnum((unsigned char)*cursor) && words.len < 100; cursor++) {
        if (cursor > name && isupper((unsigned char)*cursor))
            buffer_append_byte(&words, ' ');
        buffer_append_byte(&words, (char)tolower((unsigned char)*cursor));
    }
    return words.len ? buffer_to_span(&words).data : "the node returned an unrecognized error";
}

/* A program's own lines start with "Program", so only the runtime can write the marker. */
bool transaction_log_is_truncated(const cJSON *logs)
{
    JSON_FOR_EACH (line, logs)
        if (json_string_equals(line, "Log truncated"))
            return true;
    return false;
}

bool transaction_log_parse_line(struct pubkey *program, struct span *remainder, struct span line)
{
    struct span word;
    *remainder = line;
    return string_split(&word, remainder, ' ') && span_equals_string(word, "Program") &&
           string_split(&word, remainder, ' ') && pubkey_parse(program, word);
}

/* Finds the innermost failed program, which is logged first. */
static bool find_failed_program(struct pubkey *out, const cJSON *logs)
{
    struct span remainder;
    JSON_FOR_EACH (line, logs)
        if (transaction_log_parse_line(out, &remainder,
                                       span_from_string(cJSON_GetStringValue(line))) &&
            span_starts_with(remainder, "failed: "))
            return true;
    return false;
}

static const char *format_error_code(struct arena *arena, const struct transaction_error *error,
                                     bool is_program_known)
{
    const char *table = pubkey_equal(&error->program, &system_program)  ? "systemProgram"
                        : pubkey_equal(&error->program, &stake_program) ? "stakeProgram"
                        : program_is_token(&error->program)             ? "tokenPrograms"
                                                                        : nullptr;
    const char *text =
        table && is_program_known
            ? cJSON_GetStringValue(find_entry(arena, table, arena_format(arena, "%u", error->code)))
            : nullptr;
    return text ? arena_format(arena, "%s (error %u)", text, error->code)
                : arena_format(arena, "error %u", error->code);
}

static const char *format_location(struct arena *arena, const struct transaction_error *error)
{
    return error->has_program
               ? arena_format(arena, " in %s", program_format_name(arena, &error->program))
               : "";
}

static struct transaction_error read_instruction_error(struct arena *arena, uint8_t index,
                                                       const cJSON *err, const cJSON *logs,
                                                       const struct transaction *transaction)
{
    struct transaction_error error = {.instruction = index};
    bool is_program_known = error.has_program = find_failed_program(&error.program, logs);
    if (!is_program_known && transaction && index < transaction->instruction_count) {
        error.program = transaction->keys[transaction->instructions[index].program].key;
        error.has_program = true;
        /* The System and Token programs invoke no other program. */
        is_program_known = pubkey_equal(&error.program, &system_program) ||
                           pubkey_equal(&error.program, &token_program);
    }
    const cJSON *detail;
    const char *name = get_variant_name(err, &detail);
    uint64_t code = 0;
    error.has_code =
        strcmp(name, "Custom") == 0 && json_to_unsigned(&code, detail) && code <= UINT32_MAX;
    error.code = (uint32_t)code;
    error.message =
        arena_format(arena, "Instruction %d failed%s: %s", index, format_location(arena, &error),
                     error.has_code ? format_error_code(arena, &error, is_program_known)
                                    : format_error_name(arena, name));
    return error;
}

struct transaction_error transaction_error_read(struct arena *arena, const cJSON *err,
                                                const cJSON *logs,
                                                const struct transaction *transaction)
{
    const cJSON *detail;
    const char *name = get_variant_name(err, &detail), *account = "";
    uint64_t index;
    if (strcmp(name, "InstructionError") == 0 &&
        json_to_unsigned(&index, json_get_first_child(detail)) && index <= UINT8_MAX)
        return read_instruction_error(arena, (uint8_t)index, json_get_first_child(detail)->next,
                                      logs, transaction);
    if (json_to_unsigned(&index, json_get(detail, "account_index")) && transaction &&
        index < transaction->static_count)
        account =
            arena_format(arena, " (%s)", pubkey_to_string(arena, &transaction->keys[index].key));
    return (struct transaction_error){
        .message = arena_format(arena, "The transaction failed: %s%s",
                                format_error_name(arena, name), account),
        .instruction = -1,
    };
}
