#include "gateway/id_hints.h"
#include "base/string.h"
#include "schema/error_message.h"
#include "json/path.h"
#include <ctype.h>

enum { MAX_HINTS = 5 };

struct id_search {
    struct schema_validator validator; /* first, so that the visitor can cast it to this struct */
    struct buffer hints;
    const cJSON *last_reported;
    int count;
};

static bool is_address(const char *text)
{
    size_t len = strspn(text, "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz");
    return !text[len] && len >= 32 && len <= 44;
}

static bool is_malformed_id(enum schema_id_kind kind, const char *text)
{
    return (kind == SCHEMA_ID_UUID && !string_matches_hex_layout(text, UUID_LAYOUT)) ||
           (kind == SCHEMA_ID_ADDRESS && !is_address(text));
}

static bool record_malformed_id(struct schema_validator *validator, const struct schema_node *node,
                                cJSON *value)
{
    struct id_search *id_search = (struct id_search *)validator;
    if (id_search->count < MAX_HINTS && value->type == cJSON_String &&
        value != id_search->last_reported && is_malformed_id(node->id_kind, value->valuestring)) {
        buffer_append_format(&id_search->hints, "%s%s is not %s", id_search->count++ ? ", " : "",
                             json_path_find(validator->arena, validator->root, value),
                             node->id_kind == SCHEMA_ID_UUID ? "a UUID" : "an address");
        id_search->last_reported = value;
    }
    return id_search->count < MAX_HINTS;
}

const char *gateway_find_malformed_ids(const struct schema *schema, struct arena *arena,
                                       const cJSON *args)
{
    struct id_search id_search = {.validator = validator_start(arena, args, true),
                                  .hints = {.arena = arena}};
    validator_walk(&id_search.validator, schema->root, (cJSON *)args, record_malformed_id);
    validator_finish(&id_search.validator, true, nullptr);
    return id_search.count ? buffer_to_span(&id_search.hints).data : nullptr;
}
