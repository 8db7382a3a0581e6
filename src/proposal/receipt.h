/* What the transactions of an ended proposal did, read from the chain. */
#pragma once
#include "proposal/record.h"

struct receipt {
    cJSON *summary; /* see summary.h; nullptr if none landed, or a confirmed one is unavailable */
    uint64_t fee;   /* in lamports */
};

/* Fails `call` if a request fails, and then returns an empty receipt. */
struct receipt receipt_fetch(struct call *call, const struct proposal *proposal);
