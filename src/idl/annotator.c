#include "idl/annotator.h"
#include "base/encoding.h"
#include "base/string.h"
#include "idl/borsh.h"
#include "idl/sanitize.h"
#include "solana/transaction_error.h"

enum { MAX_PROGRAMS = 50, MAX_CALL_DEPTH = 16, MAX_NAME_BYTES = 100, MAX_MESSAGE_BYTES = 300 };

/* The prefix that `emit_cpi!` writes before an event. */
static const char event_tag[] = "\xe4\x45\xa5\x2e\x51\xcb\x9a\x1d";

static struct idl_lookup *find_or_add_program(struct idl_annotator *annotator,
                                              const struct pubkey *program)
{
    for (size_t i = 0; i < annotator->count; i++)
        if (pubkey_equal(&annotator->programs[i].program, program))
            return &annotator->programs[i];
    if (annotator->count == MAX_PROGRAMS)
        return nullptr;
    ARENA_PUSH(annotator->call->arena, annotator->programs, annotator->count) =
        (struct idl_lookup){.program = *program};
    return &annotator->programs[annotator->count - 1];
}

void annotator_add_program(struct idl_annotator *annotator, const struct pubkey *program)
{
    find_or_add_program(annotator, program);
}

bool annotator_load(struct idl_annotator *annotator, struct account *extra, size_t extra_count)
{
    size_t first = annotator->loaded_count;
    annotator->loaded_count = annotator->count;
    return idl_find_each_with_accounts(annotator->programs + first, annotator->count - first,
                                       annotator->call, extra, extra_count);
}

void annotator_close(struct idl_annotator *annotator)
{
    for (size_t i = 0; i < annotator->count; i++)
        idl_release(&annotator->programs[i]);
    *annotator = (struct idl_annotator){.call = annotator->call};
}

static const struct idl *get_idl(struct idl_annotator *annotator, const struct pubkey *program)
{
    const struct idl_lookup *lookup = find_or_add_program(annotator, program);
    if (lookup && lookup >= annotator->programs + annotator->loaded_count)
        annotator_load(annotator, nullptr, 0);
    return lookup ? lookup->idl : nullptr;
}

/* Adds `name`, the value as `member`, and any `absentFields` and `extraBytes` to `object`. Returns
 * false, having added only `name`, if `data` does not match the type of `entry`. */
static bool add_named_value(cJSON *object, const char *member, struct arena *arena,
                            const struct idl_entry *entry, struct span data)
{
    struct buffer json = {.arena = arena};
    bool is_partial;
    json_add_string(arena, object, "name", sanitize_text(arena, entry->name, MAX_NAME_BYTES));
    data = span_skip(data, entry->discriminator.len);
    buffer_append_format(&json, "{\"%s\":", member);
    if (!borsh_decode_partial(&json, &is_partial, &(struct call){.arena = arena}, entry->type,
                              &data, ""))
        return false;
    if (data.len)
        buffer_append_format(&json, ",\"extraBytes\":%zu", data.len);
    buffer_append_byte(&json, '}');
    const cJSON *members = json_parse_lenient(arena, buffer_to_span(&json), nullptr);
    JSON_FOR_EACH (value, members)
        json_assign(json_add(object, value->string, json_new_null(arena)), value);
    return members != nullptr;
}

cJSON *annotator_decode_instruction(struct idl_annotator *annotator,
                                    const struct instruction *instruction)
{
    struct arena *arena = annotator->call->arena;
    const struct idl *idl = get_idl(annotator, &instruction->program);
    if (!idl)
        return nullptr;
    cJSON *result = json_new_object(arena);
    json_add_string(arena, result, "program",
                    sanitize_text(arena, idl->name ? idl->name : "", MAX_NAME_BYTES));
    const struct idl_entry *entry = idl_find_entry_by_data(&idl->instructions, instruction->data);
    if (!entry || entry->type->kind == IDL_INVALID)
        return nullptr;
    if (!add_named_value(result, "args", arena, entry, instruction->data))
        json_add(result, "extraBytes",
                 json_new_unsigned(arena, instruction->data.len - entry->discriminator.len));
    cJSON *accounts = json_add(result, "accounts", json_new_array(arena));
    for (size_t i = 0; i < entry->account_count && i < instruction->account_count; i++)
        json_push_string(arena, accounts,
                         sanitize_text(arena, entry->accounts[i].name, MAX_NAME_BYTES));
    return result;
}

static cJSON *decode_event(struct idl_annotator *annotator, const struct pubkey *program,
                           struct span data)
{
    struct arena *arena = annotator->call->arena;
    const struct idl *idl = get_idl(annotator, program);
    const struct idl_entry *entry = idl ? idl_find_entry_by_data(&idl->events, data) : nullptr;
    if (!entry)
        return nullptr;
    cJSON *event = json_new_object(arena);
    json_add(event, "programId", pubkey_to_json(arena, program));
    if (!add_named_value(event, "data", arena, entry, data)) {
        json_add(event, "data", json_new_null(arena));
        json_add_string(arena, event, "error",
                        "The event's bytes do not match its type in the IDL");
    }
    return event;
}

cJSON *annotator_decode_inner_event(struct idl_annotator *annotator,
                                    const struct instruction *instruction)
{
    if (!span_starts_with(instruction->data, event_tag))
        return nullptr;
    return decode_event(annotator, &instruction->program,
                        span_skip(instruction->data, strlen(event_tag)));
}

cJSON *annotator_decode_events(struct idl_annotator *annotator, const cJSON *logs)
{
    cJSON *events = json_new_array(annotator->call->arena);
    struct pubkey call_stack[MAX_CALL_DEPTH], program;
    size_t depth = 0;
    JSON_FOR_EACH (node, logs) {
        struct span line = span_from_string(cJSON_GetStringValue(node)), remainder, data;
        if (span_equals_string(line, "Log truncated") || depth == MAX_CALL_DEPTH)
            break;
        if (transaction_log_parse_line(&program, &remainder, line)) {
            if (span_starts_with(remainder, "invoke ["))
                call_stack[depth++] = program;
            else if (depth && (span_equals_string(remainder, "success") ||
                               span_starts_with(remainder, "failed")))
                depth--;
        } else if (depth && span_starts_with(line, "Program data: ") &&
                   base64_decode(&data, annotator->call->arena,
                                 span_skip(line, strlen("Program data: ")))) {
            cJSON *event = decode_event(annotator, &call_stack[depth - 1], data);
            if (event)
                json_push(events, event);
        }
    }
    return events;
}

cJSON *annotator_decode_error(struct idl_annotator *annotator, const struct pubkey *program,
                              uint32_t code)
{
    struct arena *arena = annotator->call->arena;
    const struct idl *idl = get_idl(annotator, program);
    const struct idl_error *error = idl ? idl_find_error(idl, code) : nullptr;
    if (!error)
        return idl ? transaction_find_anchor_error(arena, code) : nullptr;
    cJSON *result = json_new_object(arena);
    json_add_string(arena, result, "name", sanitize_text(arena, error->name, MAX_NAME_BYTES));
    json_add_string(arena, result, "message",
                    sanitize_text(arena, error->message, MAX_MESSAGE_BYTES));
    return result;
}
