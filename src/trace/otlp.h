/* OTLP's ExportTraceServiceRequest, in its JSON and protobuf encodings. */
#pragma once
#include "core/trace_span.h"
#include "json/json.h"

/* Returns the request for `batch` in OTLP/JSON. `resource` maps attribute names to strings. */
cJSON *otlp_build_request(struct trace_batch *batch, const cJSON *resource);
/* Returns the protobuf encoding of `request`, a result of otlp_build_request. */
struct span otlp_encode_protobuf(struct arena *arena, const cJSON *request);
