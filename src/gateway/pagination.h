/* Pagination by `limit` and `offset`, for lists that an upstream returns in full. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* A zeroed struct selects the full list. */
struct pagination {
    uint64_t offset, limit;
    bool from_end, has_limit;
};

/* Adds the `limit` and `offset` properties to `schema`, an object's schema. `schema` must have
 * `properties`. */
void pagination_add_to_schema(struct arena *arena, cJSON *schema);
/* Moves `limit` and `offset` from `args` to `page`. Fails the call if either is invalid. */
[[nodiscard]] bool pagination_extract(struct pagination *page, struct call *call, cJSON *args);
/* Returns the `page` of `list`, which is valid JSON. A value other than an array is unchanged. */
struct span pagination_slice(const struct pagination *page, struct arena *arena, struct span list);
