/* A compiled IDL type, with generics instantiated and aliases resolved. Types may be recursive
 * through an option, a vec or an enum. */
#pragma once
#include "base/span.h"

enum idl_kind {
    IDL_INVALID, /* encoding or decoding it fails with `error_message` */
    IDL_BOOL,
    IDL_UNSIGNED,
    IDL_SIGNED,
    IDL_FLOAT,
    IDL_PUBKEY,
    IDL_STRING,
    IDL_BYTES,
    IDL_OPTION,  /* the first of the kinds that contain other types */
    IDL_COPTION, /* a four-byte tag, followed by space for the value even if it is absent */
    IDL_VEC,
    IDL_ARRAY,
    IDL_STRUCT,
    IDL_ENUM,
    IDL_ALIAS, /* only while compiling */
};

/* The maximum size of an account. */
enum { IDL_MAX_VALUE_BYTES = 10 << 20 };
/* The default sizes of the length of a string, bytes or a vec, and of the tag of a coption. */
enum { BORSH_LENGTH_BYTES = 4, COPTION_TAG_BYTES = 4 };

/* A struct's field, or an enum's variant, whose type is a struct. A tuple's are "0", "1", ... */
struct idl_field {
    const char *name, *docs;
    struct span key; /* `"name":`, ready to be written */
    const struct idl_type *type;
    size_t padding; /* unused bytes before it */
};

struct idl_type {
    enum idl_kind kind;
    const char *name;          /* of a primitive or a definition; otherwise nullptr */
    const char *error_message; /* set if the type is invalid */
    bool is_fixed;             /* every value takes `size` bytes; otherwise, at least that many */
    size_t size;               /* of a string, bytes, a vec or an enum: that of its length or tag */

    const struct idl_type *item; /* of an option, a vec or an array */
    struct span sentinel;        /* of a coption without a tag: its absent value; zeros if unset */
    struct idl_field *fields;
    size_t count;   /* of fields, or of an array's items */
    size_t padding; /* unused bytes after a struct's last field */
    bool is_tuple;

    /* Private to the compiler. */
    uint8_t layout, layout_state;
    bool contains_wide_integer;
    size_t alignment;
};
