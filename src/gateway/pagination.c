#include "gateway/pagination.h"
#include "base/string.h"
#include "json/write.h"
#include <math.h>
#include <stdlib.h>

static const char pagination_properties[] =
    "{\"limit\":{\"type\":\"integer\",\"minimum\":0,\"description\":\"At most this many items.\"},"
    "\"offset\":{\"type\":\"integer\",\"description\":\"Items to skip; -10 gives the last 10.\"}}";

void pagination_add_to_schema(struct arena *arena, cJSON *schema)
{
    cJSON *properties = json_get(schema, "properties");

    JSON_FOR_EACH (added,
                   json_parse_lenient(arena, span_from_string(pagination_properties), nullptr))
        if (!json_get(properties, added->string))
            json_add(properties, added->string, json_copy(arena, added));
}

/* `value` is NAN if the member is absent. A double is exact for any list that fits in memory. */
static bool extract_integer(double *value, struct call *call, cJSON *args, const char *name)
{
    cJSON *member = json_get(args, name);
    *value = json_is_number(member) ? strtod(member->valuestring, nullptr) : NAN;
    if (!member)
        return true;
    json_remove(args, member);
    return *value == trunc(*value) ||
           call_fail(call, ERROR_INVALID, "%s must be an integer, received %s", name,
                     string_format_excerpt(call->arena, json_print(call->arena, member), 40));
}

bool pagination_extract(struct pagination *page, struct call *call, cJSON *args)
{
    double limit, offset;
    if (!extract_integer(&limit, call, args, "limit") ||
        !extract_integer(&offset, call, args, "offset"))
        return false;
    if (limit < 0)
        return call_fail(call, ERROR_INVALID, "limit must be at least 0, received %g", limit);
    page->has_limit = !isnan(limit);
    page->limit = (uint64_t)fmin(limit, UINT32_MAX);
    page->from_end = offset < 0;
    page->offset = isnan(offset) ? 0 : (uint64_t)fmin(fabs(offset), UINT32_MAX);
    return true;
}

struct span pagination_slice(const struct pagination *page, struct arena *arena, struct span list)
{
    struct json_scan scan;
    struct span item, selected = {};
    if ((!page->has_limit && !page->offset) || !json_enter(&scan, list, '['))
        return list;
    uint64_t first = page->offset;
    if (page->from_end) {
        uint64_t count = 0;
        for (struct json_scan counting = scan; json_next(&counting, nullptr, &item);)
            count++;
        first = count > page->offset ? count - page->offset : 0;
    }
    for (uint64_t i = 0; (!page->has_limit || i < first + page->limit); i++) {
        if (!json_next(&scan, nullptr, &item))
            break;
        if (i >= first)
            selected =
                span_from_range(selected.data ? selected.data : item.data, item.data + item.len);
    }
    struct buffer out = {.arena = arena};
    buffer_append_byte(&out, '[');
    buffer_append(&out, selected);
    buffer_append_byte(&out, ']');
    return buffer_to_span(&out);
}
