/* Each file in routes/ defines `const struct endpoint endpoints_NAME[]`, ending with `{}`. */
#pragma once
#include "http/response.h"

enum access_level {
    ACCESS_PUBLIC, /* needs no credential, and is served even when the server is full or stopping */
    ACCESS_AUTHENTICATED, /* any role */
    ACCESS_OPERATOR,
};

struct endpoint {
    const char *method; /* GET also serves HEAD */
    const char *path;   /* a final * matches any suffix */
    enum access_level access_level;
    void (*serve)(struct request *request);
};
