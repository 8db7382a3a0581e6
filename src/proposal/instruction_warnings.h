/* Warnings from the top-level and inner instructions of a successful simulation. They cover what
 * its final state does not show. */
#pragma once
#include "idl/annotator.h"
#include "proposal/simulation.h"
#include "proposal/warning.h"

/* Checks the instructions of built-in programs. No I/O. Call it after account_diff_append, whose
 * warnings it does not repeat. */
void instruction_warnings_check_native(struct warning_list warnings,
                                       const struct simulation *simulation);
/* Checks the other instructions, with the IDLs that `annotator` fetches. */
void instruction_warnings_check_programs(struct warning_list warnings,
                                         const struct proposal *proposal,
                                         const struct simulation *simulation,
                                         struct idl_annotator *annotator);
