/* The Solana runtime's ABI: the program input, and the system calls that the vault uses. */
#pragma once

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;

#define HEAP_START ((void *)0x300000000)

struct key {
    u8 bytes[32];
};

struct slice {
    const void *start;
    u64 length;
};

/* An account in the program input. `data` is followed by MAX_DATA_INCREASE bytes and the rent
 * epoch. */
struct input_account {
    u8 duplicate_index; /* the index of an earlier occurrence of this account, or NOT_DUPLICATE */
    u8 is_signer, is_writable, is_executable;
    u32 padding;
    struct key key, owner;
    u64 lamports, length;
    u8 data[];
};
enum { NOT_DUPLICATE = 0xFF, MAX_DATA_INCREASE = 10240 };

/* An account in a cross-program invocation. The pointers point into the program input. */
struct account {
    const struct key *key;
    u64 *lamports;
    u64 length;
    u8 *data;
    const struct key *owner;
    u64 rent_epoch;
    u8 is_signer, is_writable, is_executable;
};

struct meta {
    const struct key *key;
    u8 is_writable, is_signer;
};

struct instruction {
    const struct key *program;
    struct slice metas, data;
};

struct rent {
    u64 lamports_per_byte;
    u64 years; /* the bits of a double: 1.0 or 2.0 */
    u8 burn_percent;
};

void sol_log_(const char *text, u64 length);
void sol_log_data(const struct slice *fields, u64 count);
u64 sol_get_rent_sysvar(struct rent *out);
u64 sol_try_find_program_address(const struct slice *seeds, u64 count, const struct key *program,
                                 struct key *out, u8 *bump);
/* Each signer is a slice of seeds. Does not return if the other program fails. */
u64 sol_invoke_signed_c(const struct instruction *instruction, const struct account *accounts,
                        u64 count, const struct slice *signers, u64 signer_count);
