/* Decodes instructions, events and errors with the IDLs of their programs. No function fails the
 * call: a missing IDL or an unknown discriminator yields no result. Results are in the call's
 * arena. Names are unverified publisher metadata, so display a notice with them. */
#pragma once
#include "idl/loader.h"
#include "solana/instruction.h"

/* Initialize as `{.call = call}`. Each program's IDL is loaded at most once. */
struct idl_annotator {
    struct call *call;
    struct idl_lookup *programs;
    size_t count, loaded_count;
};

/* Queues `program`, so that all queued IDLs are loaded in one round trip. */
void annotator_add_program(struct idl_annotator *annotator, const struct pubkey *program);
/* Loads the queued IDLs now, as idl_find_each_with_accounts does. */
bool annotator_load(struct idl_annotator *annotator, struct account *extra, size_t extra_count);
void annotator_close(struct idl_annotator *annotator);

/* {program, name, args, accounts: [name], absentFields?, extraBytes?}, or nullptr. `accounts` names
 * the first accounts; `extraBytes` counts data that follows the arguments. If the data does not
 * match them, there is no `args`, and `extraBytes` counts all of it after the discriminator. */
cJSON *annotator_decode_instruction(struct idl_annotator *annotator,
                                    const struct instruction *instruction);
/* [{programId, name, data, absentFields?, extraBytes?, error?}], from a node's array of log lines,
 * up to the point where they are truncated. Each event belongs to the program that was running when
 * it was logged. `data` is null, and `error` is set, if the bytes do not match the event's type. */
cJSON *annotator_decode_events(struct idl_annotator *annotator, const cJSON *logs);
/* Returns the event that an `emit_cpi!` inner `instruction` carries, in the format of
 * annotator_decode_events, or nullptr. */
cJSON *annotator_decode_inner_event(struct idl_annotator *annotator,
                                    const struct instruction *instruction);
/* {name, message?}, or nullptr. `program` must be the one that raised the code. */
cJSON *annotator_decode_error(struct idl_annotator *annotator, const struct pubkey *program,
                              uint32_t code);
