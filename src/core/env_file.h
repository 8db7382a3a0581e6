/* The .env format, as npm's dotenv parses it. No variable is expanded. */
#pragma once
#include "base/arena.h"

struct env_entry {
    const char *name;  /* nullptr for a line that is not an assignment; dotenv skips it */
    const char *value; /* the full line if `name` is nullptr */
    int line_number;
    bool ends_at_hash; /* the value is unquoted, and a `#` with no space before it ends it */
};

/* Returns the number of entries, which are in file order. Comments and blank lines have none. */
size_t env_file_parse(struct env_entry **entries, struct arena *arena, struct span text);
