/* Fuzzes redaction. An input has the form SECRET|TEXT. */
#include "net/redact.h"
#include "base/encoding.h"
#include "base/string.h"
#include "support/fuzz.h"

void fuzz_run_input(struct call *call, struct span input)
{
    struct span head = SPAN("");
    string_split(&head, &input, '|');
    const char *secret = arena_copy(call->arena, head);
    redact_secret(call->arena, input, secret);
    struct buffer encoded = {.arena = call->arena};
    percent_encode_append(&encoded, span_from_string(secret));
    struct span redacted = redact_secret(call->arena, buffer_to_span(&encoded), secret);
    EXPECT(strlen(secret) < MIN_SECRET_BYTES || redacted.data != encoded.data);
}
