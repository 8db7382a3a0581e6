/* Fuzzes [IDL, args, accounts]: compiles the IDL, in any format, and exercises each of its
 * entries. */
#include "idl/borsh.h"
#include "idl/export.h"
#include "idl/resolve.h"
#include "solana/programs.h"
#include "support/values.h"
#include "json/write.h"

static void decode_partial(struct call *call, const struct idl_type *type, struct span data)
{
    struct buffer json = {.arena = call->arena};
    bool is_partial;
    buffer_append_string(&json, "{\"data\":");
    if (!borsh_decode_partial(&json, &is_partial, call, type, &data, "data"))
        return;
    buffer_append_byte(&json, '}');
    const cJSON *result = json_parse_lenient(call->arena, buffer_to_span(&json), nullptr);
    EXPECT(result && is_partial == (json_get(result, "absentFields") != nullptr));
}

static void exercise_types(struct call *call, const struct idl_entries *entries)
{
    static const char zeros[256], mixed[256] = "\1\0\0\0\1\0\0\0\1\1\0\0\0a\xFF\xFF\xFF\x7F";
    for (size_t i = 0; i < entries->count; i++) {
        EXPECT(json_get_string(idl_export_type(call->arena, entries->list[i].type), "kind"));
        fuzz_decode(call, entries->list[i].type, (struct span){zeros, sizeof zeros});
        fuzz_decode(call, entries->list[i].type, (struct span){mixed, sizeof mixed});
        decode_partial(call, entries->list[i].type, (struct span){mixed, 9});
    }
    (void)idl_find_entry_by_data(entries, (struct span){mixed, sizeof mixed});
}

static void exercise_instruction(struct call *call, const struct idl *idl,
                                 const struct idl_entry *entry, const struct idl_request *request)
{
    struct instruction instruction;
    EXPECT((size_t)cJSON_GetArraySize(idl_export_accounts(call->arena, entry)) ==
           entry->account_count);
    if (idl_resolve(&instruction, call, idl, entry, request))
        EXPECT(instruction.account_count == entry->account_count ||
               (entry->omits_absent_accounts && instruction.account_count < entry->account_count));
    else
        fuzz_assert_printable(call->error.message);
}

void fuzz_run_input(struct call *call, struct span input)
{
    const cJSON *parts = fuzz_parse(call->arena, input);
    struct span text = json_get_first_child(parts) ? json_print(call->arena, parts->child) : input;
    const struct idl *idl = idl_parse(call->arena, call, "The IDL", text);
    if (!idl) {
        fuzz_assert_printable(call->error.message);
        return;
    }
    const cJSON *args = cJSON_GetArrayItem(parts, 1), *accounts = cJSON_GetArrayItem(parts, 2);
    struct idl_request request = {.program = &memo_program,
                                  .signer = &token_program,
                                  .args = cJSON_IsObject(args) ? args : nullptr,
                                  .accounts = cJSON_IsObject(accounts) ? accounts : nullptr};
    for (size_t i = 0; i < idl->instructions.count; i++)
        exercise_instruction(call, idl, &idl->instructions.list[i], &request);
    exercise_types(call, &idl->instructions);
    exercise_types(call, &idl->accounts);
    exercise_types(call, &idl->events);
}
