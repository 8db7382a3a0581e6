/* Compiles an IDL's type expressions to struct idl_type. */
#include "base/string.h"
#include "idl/compiler.h"
#include "idl/sanitize.h"
#include "json/write.h"

enum {
    MAX_FIELDS = 1024,
    MAX_VARIANTS = 256,
    MAX_RENAMED_FIELDS = 8,
    MAX_GENERICS = 16,
    MAX_COMPILED_BYTES = 24 << 20,
};

#define PRIMITIVE(text, of_kind, bytes, aligned)                                                   \
    {.kind = (of_kind),                                                                            \
     .name = (text),                                                                               \
     .size = (bytes),                                                                              \
     .alignment = (aligned),                                                                       \
     .is_fixed = (aligned) > 0,                                                                    \
     .layout_state = LAYOUT_COMPUTED,                                                              \
     .contains_wide_integer = (bytes) > 8 && (aligned) > 1}

static const struct idl_type primitives[] = {
    PRIMITIVE("u64", IDL_UNSIGNED, 8, 8),   PRIMITIVE("u8", IDL_UNSIGNED, 1, 1),
    PRIMITIVE("pubkey", IDL_PUBKEY, 32, 1), PRIMITIVE("u32", IDL_UNSIGNED, 4, 4),
    PRIMITIVE("u16", IDL_UNSIGNED, 2, 2),   PRIMITIVE("i64", IDL_SIGNED, 8, 8),
    PRIMITIVE("bool", IDL_BOOL, 1, 1),      PRIMITIVE("u128", IDL_UNSIGNED, 16, 8),
    PRIMITIVE("i128", IDL_SIGNED, 16, 8),   PRIMITIVE("i32", IDL_SIGNED, 4, 4),
    PRIMITIVE("i16", IDL_SIGNED, 2, 2),     PRIMITIVE("i8", IDL_SIGNED, 1, 1),
    PRIMITIVE("string", IDL_STRING, 4, 0),  PRIMITIVE("bytes", IDL_BYTES, 4, 0),
    PRIMITIVE("f32", IDL_FLOAT, 4, 4),      PRIMITIVE("f64", IDL_FLOAT, 8, 8),
    PRIMITIVE("u256", IDL_UNSIGNED, 32, 8), PRIMITIVE("i256", IDL_SIGNED, 32, 8),
};

/* Returns the argument bound to the generic parameter `name` in `scope`, or nullptr. */
static const struct idl_generic_argument *
find_generic_argument(const struct idl_type_instance *scope, const char *name)
{
    const cJSON *parameter = json_get_first_child(json_get(scope->definition, "generics"));
    for (size_t i = 0; name && i < scope->argument_count; i++, parameter = parameter->next)
        if (json_member_equals(parameter, "name", name))
            return &scope->arguments[i];
    return nullptr;
}

static const struct idl_type *compile_type(struct idl_compiler *compiler,
                                           const struct idl_type_instance *scope,
                                           const cJSON *node);

static struct idl_generic_argument compile_argument(struct idl_compiler *compiler,
                                                    const struct idl_type_instance *scope,
                                                    const cJSON *node)
{
    const char *value = json_get_string(node, "value");
    const cJSON *type = json_get(node, "type");
    const struct idl_generic_argument *inherited =
        find_generic_argument(scope, value ? value : json_get_string(type, "generic"));
    struct idl_generic_argument argument = {};
    if (inherited)
        return *inherited;
    if (!value || !string_to_unsigned(&argument.constant, span_from_string(value)))
        argument.type = compile_type(compiler, scope, type);
    return argument;
}

static const struct idl_type *compile_defined(struct idl_compiler *compiler,
                                              const struct idl_type_instance *scope,
                                              const cJSON *node)
{
    const char *name = cJSON_IsString(node) ? node->valuestring : json_get_string(node, "name");
    const cJSON *generics = json_get(node, "generics");
    size_t count = get_array_length(generics);
    if (!name || count > MAX_GENERICS)
        return nullptr;
    struct idl_type_instance requested = {.layout = scope->layout};
    JSON_FOR_EACH (generic, count ? generics : nullptr) {
        struct idl_generic_argument argument = compile_argument(compiler, scope, generic);
        ARENA_PUSH(&compiler->scratch, requested.arguments, requested.argument_count) = argument;
    }
    return type_instantiate(compiler, name, requested);
}

static struct idl_type *compile_wrapper(struct idl_compiler *compiler,
                                        const struct idl_type_instance *scope, enum idl_kind kind,
                                        const cJSON *item)
{
    struct idl_type *type = type_create(compiler, kind);
    type->item = compile_type(compiler, scope, item);
    type->size = kind == IDL_VEC       ? BORSH_LENGTH_BYTES
                 : kind == IDL_COPTION ? COPTION_TAG_BYTES
                                       : kind == IDL_OPTION;
    return type;
}

static const struct idl_type *compile_array(struct idl_compiler *compiler,
                                            const struct idl_type_instance *scope,
                                            const cJSON *pair)
{
    if (get_array_length(pair) != 2)
        return nullptr;
    const cJSON *length = pair->child->next;
    const struct idl_generic_argument *generic =
        find_generic_argument(scope, json_get_string(length, "generic"));
    uint64_t count = generic ? generic->constant : 0;
    if (generic ? generic->type != nullptr : !json_to_unsigned(&count, length))
        return nullptr;
    struct idl_type *type = compile_wrapper(compiler, scope, IDL_ARRAY, pair->child);
    type->count = count;
    return type;
}

/* Compiles `pair`, [size, type], to the type with a length or tag of that size. */
static const struct idl_type *compile_prefixed(struct idl_compiler *compiler,
                                               const struct idl_type_instance *scope,
                                               const cJSON *pair)
{
    uint64_t size;
    if (!json_to_unsigned(&size, pair->child))
        return nullptr;
    struct idl_type *type = type_create(compiler, IDL_INVALID);
    *type = *compile_type(compiler, scope, pair->child->next);
    type->size = size;
    return type;
}

static void fill_members(struct idl_compiler *compiler, const struct idl_type_instance *scope,
                         struct idl_type *type, const cJSON *list);

/* Compiles the forms that only Shank has. A map is a vec of pairs, and a set is a vec. */
static const struct idl_type *compile_shank_form(struct idl_compiler *compiler,
                                                 const struct idl_type_instance *scope,
                                                 const cJSON *form)
{
    const char *name = form->string;
    if (strcmp(name, "hashSet") == 0 || strcmp(name, "bTreeSet") == 0)
        return compile_wrapper(compiler, scope, IDL_VEC, form);
    if (strcmp(name, "fixedSizeOption") == 0) {
        struct span sentinel = compiler_parse_bytes(compiler, json_get(form, "sentinel"));
        if (!sentinel.data)
            return nullptr;
        struct idl_type *option =
            compile_wrapper(compiler, scope, IDL_COPTION, json_get(form, "inner"));
        option->size = 0;
        option->sentinel = sentinel;
        return option;
    }
    bool is_map = strcmp(name, "hashMap") == 0 || strcmp(name, "bTreeMap") == 0;
    if (is_map ? get_array_length(form) != 2 : strcmp(name, "tuple") != 0)
        return nullptr;
    struct idl_type *tuple = type_create(compiler, IDL_STRUCT);
    fill_members(compiler, scope, tuple, form);
    if (!is_map)
        return tuple;
    struct idl_type *map = type_create(compiler, IDL_VEC);
    map->item = tuple;
    map->size = BORSH_LENGTH_BYTES;
    return map;
}

/* nullptr if `form`, such as `"vec": "u8"`, is no type. */
static const struct idl_type *compile_form(struct idl_compiler *compiler,
                                           const struct idl_type_instance *scope, const cJSON *form)
{
    if (strcmp(form->string, "defined") == 0)
        return compile_defined(compiler, scope, form);
    if (strcmp(form->string, "prefix") == 0 && compiler->dialect == DIALECT_NATIVE)
        return compile_prefixed(compiler, scope, form);
    if (strcmp(form->string, "array") == 0)
        return compile_array(compiler, scope, form);
    if (strcmp(form->string, "option") == 0)
        return compile_wrapper(compiler, scope, IDL_OPTION, form);
    if (strcmp(form->string, "coption") == 0)
        return compile_wrapper(compiler, scope, IDL_COPTION, form);
    if (strcmp(form->string, "vec") == 0)
        return compile_wrapper(compiler, scope, IDL_VEC, form);
    const struct idl_generic_argument *generic =
        strcmp(form->string, "generic") == 0
            ? find_generic_argument(scope, cJSON_GetStringValue(form))
            : nullptr;
    if (generic)
        return generic->type;
    return compiler->dialect == DIALECT_SHANK ? compile_shank_form(compiler, scope, form) : nullptr;
}

static const struct idl_type *compile_type(struct idl_compiler *compiler,
                                           const struct idl_type_instance *scope, const cJSON *node)
{
    for (size_t i = 0; cJSON_IsString(node) && i < COUNT(primitives); i++)
        if (strcmp(primitives[i].name, node->valuestring) == 0)
            return &primitives[i];
    if (cJSON_IsString(node) && compiler->dialect == DIALECT_NATIVE)
        return compile_defined(compiler, scope, node);
    bool is_form = cJSON_IsObject(node) && node->child && !node->child->next;
    const struct idl_type *type = is_form ? compile_form(compiler, scope, node->child) : nullptr;
    if (type)
        return type;
    const char *text = json_print(&compiler->scratch, node).data;
    compiler->generic_cost += scope->argument_count ? strlen(text) : 0;
    return type_mark_invalid(compiler, nullptr, "the IDL uses the unsupported type %s",
                             sanitize_name(&compiler->scratch, text));
}

static void set_field_name(struct idl_compiler *compiler, struct idl_field *field, const char *name)
{
    struct buffer key = {.arena = &compiler->scratch};
    struct span text = span_from_string(name);
    if (json_skip_plain(name, name + text.len) != name + text.len) {
        json_write_escaped(&key, text);
        text = buffer_to_span(&key);
    }
    char *start = compiler_alloc(compiler, text.len + sizeof "\"\":"), *end = start;
    *end++ = '"';
    end = stpcpy(mempcpy(end, text.data, text.len), "\":");
    field->key = span_from_range(start, end);
    field->name = compiler_copy(compiler, name);
}

/* Returns a duplicate field name, or nullptr. Legacy IDLs spell both `_padding` and `padding` as
 * `padding`, so the underscore is restored on the first of two such fields. */
static const char *find_duplicate_field(struct idl_compiler *compiler, struct idl_type *type)
{
    for (int renamed_count = 0;; renamed_count++) {
        const char *name =
            compiler_find_duplicate_name(compiler, type->fields, type->count, sizeof *type->fields);
        if (!name || compiler->dialect == DIALECT_ANCHOR || renamed_count == MAX_RENAMED_FIELDS)
            return name;
        struct idl_field *first = type->fields;
        while (strcmp(first->name, name) != 0)
            first++;
        set_field_name(compiler, first, arena_format(&compiler->scratch, "_%s", name));
    }
}

/* Fills in a struct's fields, or an enum's variants. */
static void fill_members(struct idl_compiler *compiler, const struct idl_type_instance *scope,
                         struct idl_type *type, const cJSON *list)
{
    bool is_enum = type->kind == IDL_ENUM;
    const char *label = is_enum ? "variant" : "field";
    size_t count = get_array_length(list), max = is_enum ? MAX_VARIANTS : MAX_FIELDS;
    if (count > max || (list && !cJSON_IsArray(list) && !cJSON_IsNull(list))) {
        type_mark_invalid(compiler, type, "the IDL must list at most %zu %ss", max, label);
        return;
    }
    if (compiler->size > MAX_COMPILED_BYTES) {
        *type = (struct idl_type){.error_message = "the IDL has too many fields in total"};
        return;
    }
    type->fields = compiler_alloc(compiler, count * sizeof *type->fields);
    type->is_tuple = !is_enum && count && !json_get(list->child, "name");
    JSON_FOR_EACH (node, list) {
        const char *name = type->is_tuple ? arena_format(&compiler->scratch, "%zu", type->count)
                                          : json_get_string(node, "name");
        if (!name) {
            type_mark_invalid(compiler, type, "the IDL has an unnamed %s", label);
            return;
        }
        struct idl_field *field = &type->fields[type->count++];
        set_field_name(compiler, field, name);
        field->docs = compiler_get_docs(compiler, node);
        if (is_enum) {
            struct idl_type *variant = type_create(compiler, IDL_STRUCT);
            fill_members(compiler, scope, variant, json_get(node, "fields"));
            field->type = variant;
        } else {
            field->type =
                compile_type(compiler, scope, type->is_tuple ? node : json_get(node, "type"));
        }
    }
    const char *duplicate = find_duplicate_field(compiler, type);
    if (duplicate)
        type_mark_invalid(compiler, type, "the IDL has two %ss named %s", label,
                          sanitize_name(&compiler->scratch, duplicate));
}

void type_fill(struct idl_compiler *compiler, const struct idl_type_instance *instance)
{
    struct idl_type *type = instance->type;
    const cJSON *body = json_get(instance->definition, "type");
    struct span kind = span_from_string(json_get_string(body, "kind"));
    if (span_equals_string(kind, "struct")) {
        type->kind = IDL_STRUCT;
        fill_members(compiler, instance, type, json_get(body, "fields"));
    } else if (span_equals_string(kind, "enum")) {
        uint64_t tag_size;
        bool has_tag_size = compiler->dialect == DIALECT_NATIVE &&
                            json_to_unsigned(&tag_size, json_get(body, "tagSize"));
        type->kind = IDL_ENUM;
        type->size = has_tag_size ? tag_size : 1;
        fill_members(compiler, instance, type, json_get(body, "variants"));
    } else if (span_equals_string(kind, "type")) {
        type->kind = IDL_ALIAS;
        type->item = compile_type(compiler, instance, json_get(body, "alias"));
    } else {
        type_mark_invalid(compiler, type, "the type %s is not a struct, an enum or an alias",
                          sanitize_name(&compiler->scratch, type->name));
    }
    layout_choose(compiler, type, instance->definition, instance->layout);
}

const struct idl_type *type_compile_arguments(struct idl_compiler *compiler, const cJSON *args)
{
    struct idl_type *type = type_create(compiler, IDL_STRUCT);
    fill_members(compiler, &(struct idl_type_instance){}, type, args);
    return type->is_tuple ? type_mark_invalid(compiler, type, "the IDL has an unnamed argument")
                          : type;
}
