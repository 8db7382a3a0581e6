/* Compilation has three passes: compile.c reads keywords into nodes, reference.c resolves each
 * `$ref`, and link.c computes what depends on references. On failure, a function sets
 * `compiler->error` and returns false or nullptr. */
#pragma once
#include "schema/node.h"

/* A node's location in the document: `parent[keyword]`, or `parent[keyword][key]`. */
struct schema_location {
    struct schema_node *node;
    const cJSON *json;
    const struct schema_location *parent;
    const char *keyword, *key;
    size_t number;    /* in document order */
    const char *base; /* the URI that its references are relative to */
    bool is_draft7;
};

struct schema_compiler {
    struct arena *arena, scratch;
    struct schema *schema;
    struct schema_location **locations;
    size_t location_count;
    bool has_references;
    const char *error;
    bool is_unsupported;
};

/* Sets `compiler->error`, prefixed with the path of `keyword` at `location`. Returns false. */
PRINTF_LIKE(4)
bool compiler_fail(struct schema_compiler *compiler, const struct schema_location *location,
                   const char *keyword, const char *format, ...);
/* As compiler_fail, for a valid schema that uses a feature that is not implemented. */
#define COMPILER_FAIL_UNSUPPORTED(compiler, ...)                                                   \
    ((compiler)->is_unsupported = true, compiler_fail(compiler, __VA_ARGS__))

/* Reads a keyword whose value contains no subschema. */
struct keyword;
[[nodiscard]] bool compiler_read_constraint(struct schema_compiler *compiler,
                                            const struct schema_location *location,
                                            const struct keyword *keyword, const cJSON *value);
[[nodiscard]] bool compiler_read_names(struct schema_compiler *compiler,
                                       const struct schema_location *location, const char *keyword,
                                       const cJSON *list);
const struct pattern *compiler_read_pattern(struct schema_compiler *compiler,
                                            const struct schema_location *location,
                                            const char *keyword, const char *source);

[[nodiscard]] bool compiler_resolve(struct schema_compiler *compiler);
[[nodiscard]] bool compiler_link(struct schema_compiler *compiler);
