#include "bindings/support/journal_fields.h"
#include "base/string.h"
#include "journal/entry.h"

enum { MAX_FIELDS_BYTES = 4096 };

MAY_RAISE cJSON *journal_fields_check(lua_State *L, int index)
{
    static const char *const reserved_names[] = {
        "id",       "time",    "caller",    "role",     "tool",      "traceId",   "parentId",
        "deadline", "endedAt", "delivered", "reserved", "errorKind", "proposalId"};
    luaL_checktype(L, index, LUA_TTABLE);
    struct span json =
        value_to_json(L, index, binding_get_call(L)->arena, "the fields", SECRETS_REJECT);
    if (json.len > MAX_FIELDS_BYTES || *json.data != '{')
        luaL_error(L, "journal fields must be an object of at most %d bytes", MAX_FIELDS_BYTES);
    cJSON *fields = value_parse(L, json, true);
    JSON_FOR_EACH (field, fields)
        if (find_name_index(reserved_names, COUNT(reserved_names), field->string) >= 0)
            luaL_error(L, "a tool cannot set the journal field %s", field->string);
    if (json_get(fields, "status") && journal_entry_get_status(fields) < 0)
        luaL_error(L, "status is not a journal status");
    const cJSON *outflow = json_get(fields, "outflow");
    uint64_t units;
    bool is_valid = !outflow || cJSON_IsObject(outflow);
    JSON_FOR_EACH (amount, outflow)
        is_valid &= !strchr(amount->string, '/') &&
                    string_to_unsigned(&units, span_from_string(amount->valuestring));
    if (!is_valid)
        luaL_error(L, "outflow must map each asset to an amount in base units");
    return fields;
}
