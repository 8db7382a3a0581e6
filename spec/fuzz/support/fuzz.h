/* Support shared by the targets of scripts/fuzz. Each target defines fuzz_run_input, and aborts on
 * an incorrect result. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Runs the target on `input`. `call` has an empty arena and a mock transport that fails every
 * request. */
void fuzz_run_input(struct call *call, struct span input);

#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
[[noreturn]] void fuzz_fail(const char *file, int line, const char *condition);

/* Returns the parsed `text`, or nullptr if it is not JSON within the request limits. */
cJSON *fuzz_parse(struct arena *arena, struct span text);
/* Aborts unless `message` is non-empty, valid UTF-8 and free of unsafe code points. */
void fuzz_assert_printable(const char *message);
