/* The path to a value inside a JSON document, such as `legs[2].route`, for error messages.
 *
 * A path is built from the value up to the root, so that success costs nothing: start with the
 * suffix "", prepend one segment for each level, and finish with json_path_format(). Member names
 * are truncated and escaped. Every result is allocated in `arena`. */
#pragma once
#include "json/json.h"

/* Each returns `suffix` with one more segment before it. */
const char *json_path_prepend_member(struct arena *arena, struct span name, const char *suffix);
const char *json_path_prepend_index(struct arena *arena, size_t index, const char *suffix);

/* Returns `suffix` joined to `root_name`, which may be "". */
const char *json_path_format(struct arena *arena, const char *root_name, const char *suffix);

/* Returns the formatted path from `root` to `node`: "" if `node` is `root` or is not inside it.
 * Nodes have no parent pointer, so this searches the tree. */
const char *json_path_find(struct arena *arena, const cJSON *root, const cJSON *node);
