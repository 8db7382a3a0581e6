/* The second pass: `$id`, `$anchor` and `$ref`. Nothing is ever fetched. */
#include "base/encoding.h"
#include "base/string.h"
#include "schema/compiler.h"

/* Each `$ref` makes a copy of its base. */
enum { MAX_URI_BYTES = 1024 };

struct resolver {
    struct schema_compiler *compiler;
    struct arena *arena;
    struct sorted_index by_uri;   /* locations by URI */
    struct sorted_index children; /* locations by format_child_key() */
};

static struct span get_prefix_before(const char *text, const char *delimiters)
{
    return (struct span){text, strcspn(text, delimiters)};
}

/* The length of "scheme:" and of "//host", where `uri` has them. */
static size_t get_scheme_length(const char *uri)
{
    size_t len = strcspn(uri, ":/?#");
    return uri[len] == ':' ? len + 1 : 0;
}

static size_t get_origin_length(const char *uri)
{
    size_t len = get_scheme_length(uri);
    return uri[len] == '/' && uri[len + 1] == '/' ? len + 2 + strcspn(uri + len + 2, "/?#") : len;
}

static void drop_segment(struct buffer *uri, size_t origin)
{
    while (uri->len > origin && uri->data[uri->len - 1] != '/')
        uri->len--;
}

/* RFC 3986, section 5.2. The result has no fragment. */
static const char *resolve_uri(struct arena *arena, const char *base, const char *reference)
{
    struct span remainder = get_prefix_before(reference, "#"), segment;
    if (!remainder.len)
        return base;
    struct buffer uri = {.arena = arena};
    size_t origin = get_origin_length(base);
    if (get_scheme_length(reference) || span_starts_with(remainder, "//")) {
        buffer_append(&uri, (struct span){base, *reference == '/' ? get_scheme_length(base) : 0});
        buffer_append(&uri, remainder);
        return buffer_to_span(&uri).data;
    }
    buffer_append(&uri,
                  *reference == '/' ? (struct span){base, origin} : get_prefix_before(base, "?"));
    drop_segment(&uri, origin);
    if (*reference != '/' && uri.len == origin && origin > get_scheme_length(base))
        buffer_append_byte(&uri, '/');
    while (string_split(&segment, &remainder, '/')) {
        if (span_equals_string(segment, "..") && uri.len > origin + 1) {
            uri.len--;
            drop_segment(&uri, origin);
        } else if (!span_equals_string(segment, ".") && !span_equals_string(segment, "..")) {
            buffer_append(&uri, segment);
            buffer_append_string(&uri, remainder.data ? "/" : "");
        }
    }
    return buffer_to_span(&uri).data;
}

static const char *format_child_key(struct arena *arena, const struct schema_location *parent,
                                    const char *keyword, const char *key)
{
    return arena_format(arena, "%zu %zu %s%s%s", parent->number, strlen(keyword), keyword,
                        key ? "/" : "", key ? key : "");
}

static void add_anchor(struct resolver *resolver, const struct schema_location *location,
                       const char *anchor)
{
    if (anchor && *anchor && *anchor != '/')
        sorted_index_add(&resolver->by_uri, resolver->arena,
                         arena_format(resolver->arena, "%s#%s", location->base, anchor), location);
}

static bool index_location(struct resolver *resolver, struct schema_location *location)
{
    struct arena *arena = resolver->arena;
    bool is_id_ignored = location->is_draft7 && json_get(location->json, "$ref");
    const char *id = is_id_ignored ? nullptr : json_get_string(location->json, "$id");
    const char *parent_base = location->parent ? location->parent->base : "";
    location->base = id ? resolve_uri(arena, parent_base, id) : parent_base;
    if (id && strlen(location->base) > MAX_URI_BYTES)
        return compiler_fail(resolver->compiler, location, "$id",
                             "The URI has %zu bytes; the limit is %d", strlen(location->base),
                             MAX_URI_BYTES);
    if (!location->parent || (id && strcmp(location->base, parent_base) != 0))
        sorted_index_add(&resolver->by_uri, arena, location->base, location);
    if (location->parent)
        sorted_index_add(
            &resolver->children, arena,
            format_child_key(arena, location->parent, location->keyword, location->key), location);
    const char *fragment = id ? strchr(id, '#') : nullptr;
    add_anchor(resolver, location, fragment ? fragment + 1 : nullptr);
    add_anchor(resolver, location, json_get_string(location->json, "$anchor"));
    return true;
}

/* The next token of a JSON Pointer, or nullptr. */
static const char *consume_pointer_token(struct arena *arena, struct span *pointer)
{
    struct span token;
    if (!string_split(&token, pointer, '/'))
        return nullptr;
    char *text = arena_copy(arena, token), *out = text;
    for (const char *cursor = text; *cursor; cursor++) {
        bool escaped = cursor[0] == '~' && (cursor[1] == '0' || cursor[1] == '1');
        *out++ = *(escaped ? &"~/"[*++cursor - '0'] : cursor);
    }
    *out = '\0';
    return text;
}

static const struct schema_location *resolve_pointer(struct resolver *resolver,
                                                     const struct schema_location *location,
                                                     struct span pointer)
{
    struct arena *arena = resolver->arena;
    for (const char *keyword; location && (keyword = consume_pointer_token(arena, &pointer));) {
        const struct schema_location *parent = location;
        location = sorted_index_find(&resolver->children,
                                     format_child_key(arena, parent, keyword, nullptr));
        const char *key = location ? nullptr : consume_pointer_token(arena, &pointer);
        if (key)
            location = sorted_index_find(&resolver->children,
                                         format_child_key(arena, parent, keyword, key));
    }
    return location;
}

static bool resolve_reference(struct resolver *resolver, const struct schema_location *location,
                              const char *reference)
{
    struct arena *arena = resolver->arena;
    const char *uri = resolve_uri(arena, location->base, reference);
    const struct schema_location *target = sorted_index_find(&resolver->by_uri, uri);
    if (!target)
        return COMPILER_FAIL_UNSUPPORTED(
            resolver->compiler, location, "$ref",
            "%s is outside this schema, and nothing is fetched; copy it into $defs",
            string_format_excerpt(arena, span_from_string(reference), 120));
    const char *hash = strchr(reference, '#');
    struct span fragment = percent_decode(arena, span_from_string(hash ? hash + 1 : ""));
    if (span_starts_with(fragment, "/"))
        target = resolve_pointer(resolver, target, span_skip(fragment, 1));
    else if (fragment.len)
        target =
            sorted_index_find(&resolver->by_uri, arena_format(arena, "%s#%s", uri, fragment.data));
    if (!target)
        return compiler_fail(resolver->compiler, location, "$ref", "There is no schema at %s",
                             string_format_excerpt(arena, span_from_string(reference), 120));
    location->node->target = target->node;
    return true;
}

bool compiler_resolve(struct schema_compiler *compiler)
{
    struct resolver resolver = {.compiler = compiler, .arena = &compiler->scratch};
    for (size_t i = 0; i < compiler->location_count; i++)
        if (!index_location(&resolver, compiler->locations[i]))
            return false;
    sorted_index_sort(&resolver.by_uri);
    sorted_index_sort(&resolver.children);
    const struct sorted_index_entry *duplicate = sorted_index_find_duplicate(&resolver.by_uri);
    if (duplicate)
        return compiler_fail(
            compiler, duplicate[1].item, nullptr, "Another subschema is also named %s",
            string_format_excerpt(resolver.arena, span_from_string(duplicate->name), 120));
    for (size_t i = 0; i < compiler->location_count; i++) {
        const char *reference = json_get_string(compiler->locations[i]->json, "$ref");
        if (reference && !resolve_reference(&resolver, compiler->locations[i], reference))
            return false;
    }
    return true;
}
