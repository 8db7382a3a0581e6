#include "schema/keywords.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "schema/node.h"
#include <ctype.h>
#include <stdlib.h>

#define FIELD(name) offsetof(struct schema_node, name)

/* Sorted by name. */
static const struct keyword keywords[] = {
    {"$anchor", KEYWORD_REFERENCE, 0, 0},
    {"$defs", KEYWORD_DEFINITIONS, 0, 0},
    {"$dynamicAnchor", KEYWORD_UNSUPPORTED, 0, 0},
    {"$dynamicRef", KEYWORD_UNSUPPORTED, 0, 0},
    {"$id", KEYWORD_REFERENCE, 0, 0},
    {"$recursiveRef", KEYWORD_UNSUPPORTED, 0, 0},
    {"$ref", KEYWORD_REFERENCE, GROUP_COMBINATORS, 0},
    {"$schema", KEYWORD_REFERENCE, 0, 0},
    {"additionalItems", KEYWORD_ADDITIONAL_ITEMS, TYPE_ARRAY, 0},
    {"additionalProperties", KEYWORD_SCHEMA, TYPE_OBJECT, FIELD(additional_properties)},
    {"allOf", KEYWORD_SCHEMA_LIST, GROUP_COMBINATORS, FIELD(all_of)},
    {"anyOf", KEYWORD_SCHEMA_LIST, GROUP_COMBINATORS, FIELD(any_of.nodes)},
    {"const", KEYWORD_CONST, GROUP_ENUM, 0},
    {"contains", KEYWORD_SCHEMA, TYPE_ARRAY, FIELD(contains)},
    {"default", KEYWORD_VALUE, 0, FIELD(default_value)},
    {"definitions", KEYWORD_DEFINITIONS, 0, 0},
    {"dependencies", KEYWORD_DEPENDENCIES, TYPE_OBJECT, 0},
    {"dependentRequired", KEYWORD_DEPENDENT_NAMES, TYPE_OBJECT, 0},
    {"dependentSchemas", KEYWORD_DEPENDENT_SCHEMAS, TYPE_OBJECT, 0},
    {"else", KEYWORD_SCHEMA, 0, FIELD(else_schema)},
    {"enum", KEYWORD_ENUM, GROUP_ENUM, 0},
    {"exclusiveMaximum", KEYWORD_NUMBER, TYPE_NUMBER, FIELD(exclusive_maximum)},
    {"exclusiveMinimum", KEYWORD_NUMBER, TYPE_NUMBER, FIELD(exclusive_minimum)},
    {"format", KEYWORD_FORMAT, TYPE_STRING | TYPE_NUMBER, 0},
    {"if", KEYWORD_SCHEMA, GROUP_COMBINATORS, FIELD(condition)},
    {"items", KEYWORD_ITEMS, TYPE_ARRAY, 0},
    {"maxContains", KEYWORD_COUNT, TYPE_ARRAY, FIELD(max_contains)},
    {"maxItems", KEYWORD_COUNT, TYPE_ARRAY, FIELD(max_items)},
    {"maxLength", KEYWORD_COUNT, TYPE_STRING, FIELD(max_length)},
    {"maxProperties", KEYWORD_COUNT, TYPE_OBJECT, FIELD(max_properties)},
    {"maximum", KEYWORD_NUMBER, TYPE_NUMBER, FIELD(maximum)},
    {"minContains", KEYWORD_COUNT, TYPE_ARRAY, FIELD(min_contains)},
    {"minItems", KEYWORD_COUNT, TYPE_ARRAY, FIELD(min_items)},
    {"minLength", KEYWORD_COUNT, TYPE_STRING, FIELD(min_length)},
    {"minProperties", KEYWORD_COUNT, TYPE_OBJECT, FIELD(min_properties)},
    {"minimum", KEYWORD_NUMBER, TYPE_NUMBER, FIELD(minimum)},
    {"multipleOf", KEYWORD_DIVISOR, TYPE_NUMBER, FIELD(multiple_of)},
    {"not", KEYWORD_SCHEMA, GROUP_COMBINATORS, FIELD(not_schema)},
    {"nullable", KEYWORD_BOOLEAN, 0, FIELD(nullable)},
    {"oneOf", KEYWORD_SCHEMA_LIST, GROUP_COMBINATORS, FIELD(one_of.nodes)},
    {"pattern", KEYWORD_PATTERN, TYPE_STRING, 0},
    {"patternProperties", KEYWORD_PATTERN_PROPERTIES, TYPE_OBJECT, 0},
    {"prefixItems", KEYWORD_SCHEMA_LIST, TYPE_ARRAY, FIELD(prefix_items)},
    {"properties", KEYWORD_PROPERTIES, TYPE_OBJECT, 0},
    {"propertyNames", KEYWORD_SCHEMA, TYPE_OBJECT, FIELD(property_names)},
    {"required", KEYWORD_REQUIRED, TYPE_OBJECT, 0},
    {"then", KEYWORD_SCHEMA, 0, FIELD(then)},
    {"type", KEYWORD_TYPE, 0, 0},
    {"unevaluatedItems", KEYWORD_UNSUPPORTED, 0, 0},
    {"unevaluatedProperties", KEYWORD_UNSUPPORTED, 0, 0},
    {"uniqueItems", KEYWORD_BOOLEAN, TYPE_ARRAY, FIELD(unique_items)},
    {"x-also", KEYWORD_SCHEMA, GROUP_COMBINATORS, FIELD(also)},
    {"x-blank-absent", KEYWORD_BOOLEAN, 0, FIELD(blank_absent)},
    {"x-id", KEYWORD_ID_KIND, 0, 0},
    {"x-message", KEYWORD_STRING, 0, FIELD(message)},
    {"x-trim", KEYWORD_BOOLEAN, 0, FIELD(trim)},
    {"x-verbatim", KEYWORD_BOOLEAN, 0, FIELD(verbatim)},
};

static int compare_keyword(const void *name, const void *keyword)
{
    return sorted_index_compare_names(name, ((const struct keyword *)keyword)->name);
}

const struct keyword *keyword_find(const char *name)
{
    return bsearch(name, keywords, COUNT(keywords), sizeof *keywords, compare_keyword);
}

/* A prefilter, because edit distance is slow and every annotation is tested. One edit changes the
 * length by at most 1, and leaves one end unchanged. */
static bool is_typo_candidate(struct span name, const char *keyword)
{
    size_t len = tolower((unsigned char)*name.data) == *keyword ? strlen(keyword) : 0;
    return len > 3 && len + 1 >= name.len && len <= name.len + 1 &&
           (strncmp(name.data, keyword, 3) == 0 || name.data[name.len - 1] == keyword[len - 1]);
}

const char *keyword_find_typo_match(const char *name)
{
    struct suggestion suggestion = {.query = name};
    struct span query = span_from_string(name);
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (is_typo_candidate(query, keywords[i].name))
            suggestion_add_candidate(&suggestion, keywords[i].name);
    return suggestion.distance <= 1 ? suggestion.best_match : nullptr;
}
