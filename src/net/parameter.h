/* Serializes a JSON value as part of a request, in one of OpenAPI's parameter styles. */
#pragma once
#include "net/exchange.h"
#include "json/json.h"

enum parameter_style {
    STYLE_DEFAULT, /* as STYLE_FORM, but as STYLE_DEEP_OBJECT for an object or a nested array */
    STYLE_SIMPLE,
    STYLE_LABEL,
    STYLE_MATRIX,
    STYLE_FORM,
    STYLE_SPACE_DELIMITED,
    STYLE_PIPE_DELIMITED,
    STYLE_DEEP_OBJECT,
    STYLE_JSON, /* the value's JSON text */
    STYLE_COUNT
};

enum parameter_location {
    LOCATION_PATH,
    LOCATION_QUERY,
    LOCATION_HEADER,
    LOCATION_COOKIE,
    LOCATION_BODY,
    LOCATION_COUNT
};

/* Styles repeat a name for each item, so a small value can expand to a large text. */
enum { PARAMETER_MAX_BYTES = 16 << 20 };

struct parameter {
    const char *name; /* in the encoding of a JSON tree */
    enum parameter_location location;
    enum parameter_style style;
    bool explode;
};

/* Appends `value`, percent-encoded unless it is a header. In a query, a cookie or a body, it is
 * named, and follows a separator unless `out` is empty. Appends nothing for nullptr, null, or an
 * empty container. Stops appending items once `out` exceeds PARAMETER_MAX_BYTES. */
void parameter_append(struct buffer *out, const struct parameter *parameter, const cJSON *value);
/* Fails `call` and returns false if `out` exceeds PARAMETER_MAX_BYTES or the memory budget. */
[[nodiscard]] bool parameter_check_size(struct call *call, const struct buffer *out);
/* Encodes the members of `object` as application/x-www-form-urlencoded, in STYLE_DEFAULT. */
[[nodiscard]] bool parameter_encode_form(struct span *out, struct call *call, const cJSON *object);
/* Returns `url` with `query`, which may be empty, added to its query. */
const char *parameter_add_query(struct arena *arena, const char *url, struct span query);
/* Whether the header `name` could change a request's framing or destination. */
bool parameter_is_reserved_header(const char *name);
/* Returns the header `name` of the request, in any letter case, or nullptr. */
struct http_header *http_find_request_header(const struct exchange *exchange, const char *name);
