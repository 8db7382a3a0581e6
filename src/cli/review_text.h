/* A review (proposal/review.h), laid out for a terminal. */
#pragma once
#include "json/json.h"

const char *review_format_text(struct arena *arena, const cJSON *review);
/* Formats what was paid, and the next step, for a proposal that is no longer pending. */
const char *review_format_outcome(struct arena *arena, const cJSON *review);
