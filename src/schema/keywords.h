/* The table of supported keywords. Any other keyword is an annotation. */
#pragma once
#include "base/span.h"

enum keyword_value_kind {
    KEYWORD_SCHEMA,
    KEYWORD_SCHEMA_LIST,
    KEYWORD_ITEMS, /* a schema, or a list of them */
    KEYWORD_ADDITIONAL_ITEMS,
    KEYWORD_DEFINITIONS,
    KEYWORD_PROPERTIES,
    KEYWORD_PATTERN_PROPERTIES,
    KEYWORD_DEPENDENCIES, /* by name: a schema, or a list of names */
    KEYWORD_DEPENDENT_SCHEMAS,
    KEYWORD_DEPENDENT_NAMES,
    KEYWORD_REQUIRED,
    KEYWORD_TYPE,
    KEYWORD_ENUM,
    KEYWORD_CONST,
    KEYWORD_NUMBER,
    KEYWORD_DIVISOR,
    KEYWORD_COUNT,
    KEYWORD_PATTERN,
    KEYWORD_FORMAT,
    KEYWORD_BOOLEAN,
    KEYWORD_ID_KIND,
    KEYWORD_STRING,
    KEYWORD_VALUE,
    KEYWORD_REFERENCE, /* a string that reference.c reads */
    KEYWORD_UNSUPPORTED,
};

struct keyword {
    const char *name;
    enum keyword_value_kind value_kind;
    unsigned group; /* for a node's `groups` */
    size_t field;   /* the value's offset in a node, for kinds that several keywords share */
};

const struct keyword *keyword_find(const char *name);
/* Returns the keyword at an edit distance of at most 1 from `name`, or nullptr. */
const char *keyword_find_typo_match(const char *name);
