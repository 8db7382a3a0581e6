#include "solana/token_extension.h"
#include "base/encoding.h"
#include "base/string.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include <stdlib.h>

enum { MAX_FIELDS = 5, MAX_STRING_BYTES = 200 };

enum field_type { KEY, BOOLEAN, STATE, I16, U64, I64, F64, STRING, FEE };

/* The names are those of the RPC's own jsonParsed encoding. */
static const struct layout {
    const char *name;
    struct field {
        const char *name;
        enum field_type type;
    } fields[MAX_FIELDS];
} layouts[] = {
    [1] = {"transferFeeConfig",
           {{"transferFeeConfigAuthority", KEY},
            {"withdrawWithheldAuthority", KEY},
            {"withheldAmount", U64},
            {"olderTransferFee", FEE},
            {"newerTransferFee", FEE}}},
    [2] = {"transferFeeAmount", {{"withheldAmount", U64}}},
    [3] = {"mintCloseAuthority", {{"closeAuthority", KEY}}},
    [4] = {"confidentialTransferMint", {{"authority", KEY}, {"autoApproveNewAccounts", BOOLEAN}}},
    [5] = {"confidentialTransferAccount", {{"approved", BOOLEAN}}},
    [6] = {"defaultAccountState", {{"accountState", STATE}}},
    [7] = {.name = "immutableOwner"},
    [8] = {"memoTransfer", {{"requireIncomingTransferMemos", BOOLEAN}}},
    [9] = {.name = "nonTransferable"},
    [10] = {"interestBearingConfig",
            {{"rateAuthority", KEY},
             {"initializationTimestamp", I64},
             {"preUpdateAverageRate", I16},
             {"lastUpdateTimestamp", I64},
             {"currentRate", I16}}},
    [11] = {"cpiGuard", {{"lockCpi", BOOLEAN}}},
    [12] = {"permanentDelegate", {{"delegate", KEY}}},
    [13] = {.name = "nonTransferableAccount"},
    [14] = {"transferHook", {{"authority", KEY}, {"programId", KEY}}},
    [15] = {"transferHookAccount", {{"transferring", BOOLEAN}}},
    [16] = {"confidentialTransferFeeConfig", {{"authority", KEY}}},
    [17] = {.name = "confidentialTransferFeeAmount"},
    [18] = {"metadataPointer", {{"authority", KEY}, {"metadataAddress", KEY}}},
    [19] = {"tokenMetadata",
            {{"updateAuthority", KEY},
             {"mint", KEY},
             {"name", STRING},
             {"symbol", STRING},
             {"uri", STRING}}},
    [20] = {"groupPointer", {{"authority", KEY}, {"groupAddress", KEY}}},
    [21] = {"tokenGroup",
            {{"updateAuthority", KEY}, {"mint", KEY}, {"size", U64}, {"maxSize", U64}}},
    [22] = {"groupMemberPointer", {{"authority", KEY}, {"memberAddress", KEY}}},
    [23] = {"tokenGroupMember", {{"mint", KEY}, {"group", KEY}, {"memberNumber", U64}}},
    [24] = {.name = "confidentialMintBurn"},
    [25] = {"scaledUiAmountConfig",
            {{"authority", KEY},
             {"multiplier", F64},
             {"newMultiplierEffectiveTimestamp", I64},
             {"newMultiplier", F64}}},
    [26] = {"pausableConfig", {{"authority", KEY}, {"paused", BOOLEAN}}},
    [27] = {.name = "pausableAccount"},
    [28] = {"permissionedBurnConfig", {{"authority", KEY}}},
};

bool extension_next(unsigned *type, struct span *value, struct span *remaining)
{
    struct byte_reader reader = {.remaining = *remaining};
    *type = (unsigned)byte_reader_read_le(&reader, 2);
    if (!*type) { /* unused capacity */
        remaining->len = 0;
        return false;
    }
    *value = byte_reader_read(&reader, byte_reader_read_le(&reader, 2));
    if (!reader.truncated)
        *remaining = reader.remaining;
    return !reader.truncated;
}

struct span extension_find(struct span extensions, enum extension_type type)
{
    struct span value;
    for (unsigned found_type; extension_next(&found_type, &value, &extensions);)
        if (found_type == type)
            return value;
    return (struct span){};
}

/* An all-zero key, which equals the System program's, means unset. */
static cJSON *read_key(struct arena *arena, struct byte_reader *reader)
{
    const struct pubkey *key = byte_reader_read_pubkey(reader);
    return key && !pubkey_equal(key, &system_program) ? pubkey_to_json(arena, key)
                                                      : json_new_null(arena);
}

static cJSON *read_u64(struct arena *arena, struct byte_reader *reader)
{
    return json_new_string(arena,
                           arena_format(arena, "%ju", (uintmax_t)byte_reader_read_le(reader, 8)));
}

/* The value is a double on chain. Formats it with the fewest digits that round-trip. */
static cJSON *read_f64(struct arena *arena, struct byte_reader *reader)
{
    uint64_t bits = byte_reader_read_le(reader, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    struct buffer text = {.arena = arena};
    buffer_append_double(&text, value);
    return json_new_string_span(arena, buffer_to_span(&text));
}

static cJSON *read_fee(struct arena *arena, struct byte_reader *reader)
{
    cJSON *fee = json_new_object(arena);
    json_add(fee, "epoch", json_new_unsigned(arena, byte_reader_read_le(reader, 8)));
    json_add(fee, "maximumFee", read_u64(arena, reader));
    json_add(fee, "transferFeeBasisPoints",
             json_new_unsigned(arena, byte_reader_read_le(reader, 2)));
    return fee;
}

static cJSON *read_field(struct arena *arena, struct byte_reader *reader, enum field_type type)
{
    switch (type) {
    case KEY:
        return read_key(arena, reader);
    case BOOLEAN:
        return json_new_boolean(arena, byte_reader_read_le(reader, 1));
    case STATE:
        return json_new_string(arena,
                               byte_reader_read_le(reader, 1) == 2 ? "frozen" : "initialized");
    case I16:
        return json_new_signed(arena, (int16_t)byte_reader_read_le(reader, 2));
    case U64:
        return read_u64(arena, reader);
    case I64:
        return json_new_signed(arena, (int64_t)byte_reader_read_le(reader, 8));
    case F64:
        return read_f64(arena, reader);
    case STRING:
        return json_new_string(
            arena,
            string_format_excerpt(arena, byte_reader_read(reader, byte_reader_read_le(reader, 4)),
                                  MAX_STRING_BYTES));
    default:
        return read_fee(arena, reader);
    }
}

/* Returns nullptr if `value` is too short for the fields of `layout`. */
static cJSON *read_fields(struct arena *arena, const struct layout *layout, struct span value)
{
    struct byte_reader reader = {.remaining = value};
    cJSON *fields = json_new_object(arena);
    for (size_t i = 0; i < MAX_FIELDS && layout->fields[i].name; i++)
        json_add(fields, layout->fields[i].name,
                 read_field(arena, &reader, layout->fields[i].type));
    return reader.truncated ? nullptr : fields;
}

static cJSON *encode_raw_value(struct arena *arena, struct span value)
{
    cJSON *fields = json_new_object(arena);
    json_add_string(arena, fields, "data", base64_encode(arena, value));
    return fields;
}

cJSON *extensions_to_json(struct arena *arena, struct span extensions)
{
    cJSON *object = json_new_object(arena);
    struct span value;
    for (unsigned type; extension_next(&type, &value, &extensions);) {
        const struct layout *layout = type < COUNT(layouts) ? &layouts[type] : nullptr;
        cJSON *fields = layout ? read_fields(arena, layout, value) : nullptr;
        json_add(object, layout ? layout->name : arena_format(arena, "unknown%u", type),
                 fields ? fields : encode_raw_value(arena, value));
    }
    return object;
}
