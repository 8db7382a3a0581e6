#include "cli/exchange_trace.h"
#include "base/string.h"
#include "core/settings.h"
#include "gateway/upstream.h"
#include "net/redact.h"
#include <stdio.h>

enum { MAX_DISPLAY_BYTES = 4000 };

static const char *sanitize_for_display(struct call *call, struct span text)
{
    return string_format_excerpt(call->arena, redact_call_secrets(call, text), MAX_DISPLAY_BYTES);
}

/* Shows the full URL only for tool-declared hosts: a configured URL may contain a password or a
 * key. */
static const char *format_target(struct call *call, const struct exchange *exchange)
{
    if (exchange->upstream == &gateway_upstream)
        return sanitize_for_display(
            call, span_from_string(exchange->url + strlen(settings.api_base_url)));
    return exchange->upstream->is_tool_declared
               ? sanitize_for_display(call, span_from_string(exchange->url))
               : exchange->upstream->name;
}

void trace_print_exchange(struct call *call, const struct exchange *exchange)
{
    fprintf(stderr, "> %s %s\n", exchange->method, format_target(call, exchange));
    for (size_t i = 0; i < exchange->header_count; i++) {
        const struct http_header *header = &exchange->headers[i];
        bool credential = strcasecmp(header->name, "authorization") == 0 ||
                          strcasecmp(header->name, "x-api-key") == 0;
        fprintf(stderr, "> %s: %s\n", header->name,
                credential ? REDACTED
                           : sanitize_for_display(call, span_from_string(header->value)));
    }
    if (exchange->body.len)
        fprintf(stderr, "> %s\n", sanitize_for_display(call, exchange->body));
    if (exchange->transport_status == EXCHANGE_COMPLETED)
        fprintf(stderr, "< %d in %.1f ms\n< %s\n\n", exchange->status,
                (double)exchange->duration_us / 1000,
                sanitize_for_display(call, string_trim(exchange->response_body)));
    else
        fprintf(stderr, "< no response%s\n\n", exchange->sent ? "" : "; nothing was sent");
}
