/* A validated Web3MCP config, v0.1 or v0.2. It is immutable, and safe from any thread. Its strings
 * come from the publisher, and are sanitized unless marked otherwise. */
#pragma once
#include "idl/type.h"
#include "solana/key.h"

enum {
    CONFIG_HEADER_BYTES = 81,
    CONFIG_MAX_PAYLOAD_BYTES = 65536,
    DISCRIMINATOR_BYTES = 8,
};

#define U64_PATTERN "^[1-9][0-9]*$"

struct config_input {
    const char *name;         /* as published; not sanitized */
    const char *display_name; /* `name`, or a placeholder if that is not an identifier */
    const char *description;  /* or nullptr */
    const struct idl_type *type;
};

/* Constant bytes, or if `bytes.data` is nullptr, the key at `index`: among the tool's accounts for
 * an instruction, and among its inputs for a read. */
struct config_seed {
    struct span bytes;
    size_t index;
};

enum address_source { FROM_SIGNER, FROM_INPUT, FROM_CONFIG, FROM_SEEDS };

struct config_account {
    const char *name;
    bool is_writable;
    enum address_source source;
    size_t input;
    struct pubkey address;
    struct config_seed *seeds;
    size_t seed_count;
};

/* An instruction's data or an account's: a discriminator, and then a struct. */
struct config_layout {
    const char *name;
    struct span discriminator;
    struct idl_type type;
};

struct config_tool {
    const char *name;
    bool is_read, needs_signer;
    const cJSON *metadata; /* {title?, description?, annotations?, effects?} */
    struct config_input *inputs;
    size_t input_count;
    struct config_account *accounts; /* a read has one */
    size_t account_count;
    const struct config_layout *layout;
    size_t *arguments; /* for each field of an instruction's layout, its index in `inputs` */
};

struct config {
    struct pubkey program;
    const char *version, *program_name, *program_version;
    const cJSON *errors; /* the IDL's well-formed ones: [{code, name, msg?}] */
    struct config_tool *tools;
    size_t tool_count;
};

/* Both return nullptr and fail the call as `invalid` if validation fails, naming the rule and its
 * location. The result is allocated in `arena`, and does not reference the input. */
const struct config *config_from_payload(struct arena *arena, struct call *call,
                                         struct span payload);
const struct config *config_from_account(struct arena *arena, struct call *call, struct span data);

/* Whether `data` starts as a config account does. */
bool config_is_account(struct span data);
