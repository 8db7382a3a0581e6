#include "mcp/pagination.h"
#include <ctype.h>
#include <fnmatch.h>

enum { MAX_NAME_BYTES = 40, MAX_CONTAINER_BYTES = 512, MIN_PROSE_BYTES = 40 };

/* Matched against a name in lower case, with only its letters. */
static const char *const name_patterns[] = {
    "next*",       "*next",     "*cursor*", "*offset",    "*pagetoken",    "*paginat*",
    "paging*",     "pageinfo",  "page",     "*nextpage*", "*nextlink",     "continu*",
    "*marker",     "*bookmark", "scrollid", "resume*",    "after",         "start*after",
    "searchafter", "before",    "until",    "*hasmore",   "more",          "islast*",
    "last",        "lastid",    "last*key", "lastseen*",  "lastsignature", "oldest*",
    "maxid",       "sinceid",
};

bool is_pagination_member(struct span name, struct span value)
{
    /* A large container is data, such as a `page` of items, and `nextStep` may be a sentence. */
    bool is_data = strchr("[{", *value.data) && value.len > MAX_CONTAINER_BYTES;
    bool is_prose =
        *value.data == '"' && value.len > MIN_PROSE_BYTES && memchr(value.data, ' ', value.len);
    if (name.len > MAX_NAME_BYTES || is_data || is_prose)
        return false;
    char letters[MAX_NAME_BYTES + 1] = {};
    for (size_t i = 0, count = 0; i < name.len; i++)
        if (isalpha((unsigned char)name.data[i]))
            letters[count++] = (char)tolower((unsigned char)name.data[i]);
    for (size_t i = 0; i < COUNT(name_patterns); i++)
        if (fnmatch(name_patterns[i], letters, 0) == 0)
            return true;
    return false;
}
