/* Fuzzes the Borsh codec with types that cover every type kind: encodes JSON input, and decodes
 * arbitrary bytes. */
#include "idl/borsh.h"
#include "idl/idl.h"
#include "support/values.h"

#define TEXT(...) #__VA_ARGS__

/* clang-format off */
static const char IDL[] = TEXT({
  "metadata": {"spec": "0.1.0"}, "instructions": [],
  "accounts": [{"name": "Any", "discriminator": [1]}, {"name": "Record", "discriminator": [2]},
               {"name": "Aligned", "discriminator": [3]}],
  "types": [
    {"name": "Any", "type": {"kind": "enum", "variants": [
      {"name": "Unit"},
      {"name": "Small", "fields": ["bool", "u8", "i8", "u16", "i16", "u32", "i32"]},
      {"name": "Wide", "fields": ["u64", "i64", "u128", "i128", "u256", "i256"]},
      {"name": "Float", "fields": ["f32", "f64"]},
      {"name": "Text", "fields": ["string", "bytes", "pubkey"]},
      {"name": "List", "fields": [{"vec": {"defined": {"name": "Any"}}}]},
      {"name": "Maybe", "fields": [{"option": {"defined": {"name": "Any"}}}, {"coption": "u16"}]},
      {"name": "Record", "fields": [{"name": "record", "type": {"defined": {"name": "Record"}}}]}]}},
    {"name": "Record", "type": {"kind": "struct", "fields": [
      {"name": "name", "type": "string"},
      {"name": "grid", "type": {"array": [{"array": ["u8", 2]}, 2]}},
      {"name": "inner", "type": {"defined": {"name": "Aligned"}}}]}},
    {"name": "Aligned", "serialization": "bytemuckunsafe", "repr": {"kind": "c"},
     "type": {"kind": "struct", "fields": [
      {"name": "a", "type": "u8"}, {"name": "b", "type": "u64"}, {"name": "c", "type": "u16"}]}}]});
/* clang-format on */

void fuzz_run_input(struct call *call, struct span input)
{
    static struct arena persistent_arena;
    static const struct idl *idl;
    if (!idl)
        EXPECT((idl = idl_parse(&persistent_arena, call, "The IDL", span_from_string(IDL))));
    const cJSON *value = fuzz_parse(call->arena, input);
    for (size_t i = 0; i < idl->accounts.count; i++) {
        const struct idl_type *type = idl->accounts.list[i].type;
        EXPECT(type->kind != IDL_INVALID);
        fuzz_encode(call, type, value);
        fuzz_decode(call, type, input);
        struct borsh_part part;
        if (borsh_locate(&part, call, type, input, "inner.b", "data"))
            EXPECT(part.bytes.data >= input.data && part.bytes.len == 8 &&
                   part.bytes.data + 8 <= input.data + input.len);
    }
}
