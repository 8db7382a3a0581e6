/* The values of `format` that OpenAPI defines as constraints. */
#pragma once
#include "json/json.h"

struct schema_format {
    const char *name;
    const char *description;                   /* completes "Expected ..." */
    bool (*is_valid_string)(struct span text); /* nullptr for a number format */
    const char *minimum, *maximum;             /* of a number format */
    bool is_integer;
};

/* Returns nullptr if the format `name` is only an annotation. */
const struct schema_format *schema_format_find(const char *name);
/* Returns whether `value`, a string or a number, is valid. A format applies to one of the two. */
bool schema_format_accepts(const struct schema_format *format, const cJSON *value);
