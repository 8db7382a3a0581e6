/* The reference of commands and settings: --help, the manual page and shell completion. */
#pragma once
#include "cli/command.h"

/* Prints the output of the template `path`, whose input templates/help.lua describes.
 * `topic` may be nullptr. Returns the exit status. */
int reference_print(struct arena *arena, const char *path, const char *topic);
