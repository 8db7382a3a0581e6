/* Reads one HTTP request, which gets exactly one response. */
#pragma once
#include "core/call.h"
#include "http/civetweb.h"
#include "json/json.h"

struct request {
    struct arena arena;
    struct call call; /* contains the caller, once known, and any failure */
    struct caller caller;
    const char *method;
    struct span path; /* as it came: not decoded */
    bool body_unread, must_close;
    bool is_implicit_operator; /* it has no credential, on a developer's machine */
    bool is_delivered;         /* its last response or event was written to an open connection */
    struct buffer extra_headers;
    int status; /* of the response */
};

/* Returns the header `name`, compared case-insensitively, or nullptr. */
const char *request_get_header(const struct request *request, const char *name);
/* The query, decoded. Returns how many parameters it has. */
size_t request_get_parameters(struct string_pair **parameters, struct request *request);
/* Returns the decoded query parameter `name`, or nullptr. */
const char *request_get_parameter(struct request *request, const char *name);
bool request_has_method(const struct request *request, const char *method);

/* These three functions set `request->call.error` when they return false. */
[[nodiscard]] bool request_check_framing(struct request *request);
[[nodiscard]] bool request_read_body(struct span *body, struct request *request);
[[nodiscard]] bool request_read_json(cJSON **body, struct request *request);
