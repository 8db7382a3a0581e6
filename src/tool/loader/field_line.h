/* Finds a table field's line in Lua source, because Lua keeps no position for table fields. */
#pragma once
#include "base/span.h"

/* Returns the number of the last, least indented line of `source` that contains `field =`. Returns
 * 0 if there is none, or if `field` is nullptr. */
int field_line_find(struct span source, const char *field);
