/* Internal interface of the IDL compiler. */
#pragma once
#include "idl/idl.h"

/* The layout of a struct's fields. Types nested in a zero-copy account use a memory layout. */
enum layout {
    LAYOUT_BORSH,
    LAYOUT_PACKED,   /* in memory, with no padding */
    LAYOUT_GAPLESS,  /* in memory, with no padding (checked by bytemuck), but the struct is aligned
                      */
    LAYOUT_C,        /* in memory with C alignment, inside a type that bytemuck has checked */
    LAYOUT_C_UNSAFE, /* in memory with C alignment, unchecked */
};

enum idl_dialect {
    DIALECT_ANCHOR,
    DIALECT_LEGACY, /* from before Anchor 0.30 */
    DIALECT_SHANK,
    DIALECT_NATIVE, /* see native_idl.h */
};

enum layout_state { LAYOUT_PENDING, LAYOUT_IN_PROGRESS, LAYOUT_COMPUTED };

/* A generic argument: `type`, or `constant` if `type` is nullptr. */
struct idl_generic_argument {
    const struct idl_type *type;
    uint64_t constant;
};

/* An instantiation of a definition, and the scope in which its body is compiled. */
struct idl_type_instance {
    const cJSON *definition;
    enum layout layout;
    struct idl_generic_argument *arguments;
    size_t argument_count;
    struct idl_type *type;
    struct idl_type_instance *next;
};

struct idl_compiler {
    struct arena *arena, scratch;
    size_t size; /* bytes allocated from `arena` */
    enum idl_dialect dialect;

    struct idl_definition *definitions; /* by name */
    struct idl_type_instance **pending;
    struct idl_type **types;
    size_t definition_count, pending_count, type_count;
    size_t generic_cost;
};

/* idl.c: compiles `document`, which has been converted to the current format. */
const struct idl *idl_compile_document(struct arena *arena, const cJSON *document,
                                       enum idl_dialect dialect);

/* compiler.c: these allocate in the IDL's arena. */
void *compiler_alloc(struct idl_compiler *compiler, size_t size);
/* Copies `text`, which may be nullptr. */
const char *compiler_copy(struct idl_compiler *compiler, const char *text);
/* Returns the `docs` member of `node` as one truncated line, or nullptr. */
const char *compiler_get_docs(struct idl_compiler *compiler, const cJSON *node);
/* Converts an array of numbers from 0 to 255. The result's `data` is nullptr for any other value.
 */
struct span compiler_parse_bytes(struct idl_compiler *compiler, const cJSON *array);
/* Returns a name that two of the `count` items share, or nullptr. Each item's first member is its
 * name. */
const char *compiler_find_duplicate_name(struct idl_compiler *compiler, const void *items,
                                         size_t count, size_t item_size);
/* Returns the number of items in `array`, or 0 if it is not an array. */
size_t get_array_length(const cJSON *array);
struct idl_type *type_create(struct idl_compiler *compiler, enum idl_kind kind);
/* Marks `type` as invalid and returns it. Creates a new type if `type` is nullptr. */
PRINTF_LIKE(3)
struct idl_type *type_mark_invalid(struct idl_compiler *compiler, struct idl_type *type,
                                   const char *format, ...);

/* definition.c: a type is complete only after types_finish. */
void types_start(struct idl_compiler *compiler, const cJSON *definitions);
const struct idl_type *type_get_definition(struct idl_compiler *compiler, const char *name,
                                           bool is_account);
/* Only the layout and the generic arguments of `requested` are read. */
const struct idl_type *type_instantiate(struct idl_compiler *compiler, const char *name,
                                        struct idl_type_instance requested);
void types_finish(struct idl_compiler *compiler);

/* type.c */
const struct idl_type *type_compile_arguments(struct idl_compiler *compiler, const cJSON *args);
void type_fill(struct idl_compiler *compiler, const struct idl_type_instance *instance);

/* layout.c */
/* Sets the layout of `type` from `definition` and `parent_layout`, or marks `type` as invalid. */
void layout_choose(struct idl_compiler *compiler, struct idl_type *type, const cJSON *definition,
                   enum layout parent_layout);
enum layout layout_get_for_account(const cJSON *definition);
/* Computes sizes and padding, resolves aliases, and invalidates types of infinite size. */
void layout_measure(struct idl_compiler *compiler, struct idl_type *type);

/* instruction_accounts.c: returns nullptr, or the reason that the instruction is invalid. */
const char *instruction_accounts_compile(struct idl_compiler *compiler, struct idl_entry *entry,
                                         const cJSON *accounts);

/* legacy.c: rewrites a document from before Anchor 0.30 in the present format. */
void legacy_convert(struct arena *arena, cJSON *document);
/* Encodes the constant `value` of `type`. The result's `data` is nullptr if that is unsupported. */
struct span legacy_encode_constant(struct arena *arena, const cJSON *type, const cJSON *value);
/* Computes the discriminator that a legacy IDL omits. `name_prefix` is "global:", "account:" or
 * "event:". */
struct span legacy_compute_discriminator(struct idl_compiler *compiler, const char *name_prefix,
                                         const char *name);

/* shank.c */
bool shank_is_document(const cJSON *document);
/* Prepares `document` for legacy_convert. */
void shank_convert(struct arena *arena, cJSON *document);
struct span shank_get_discriminator(struct idl_compiler *compiler, const cJSON *instruction);
/* Shank lists no discriminator for an account. By convention, its first field is an enum with a
 * variant named after the type, such as MetadataV1 for Metadata. Call it after types_finish. */
void shank_infer_discriminators(struct idl_compiler *compiler, struct idl_entries *accounts);
