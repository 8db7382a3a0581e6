/* Writes HTTP responses. */
#pragma once
#include "http/request.h"

#define JSON_TYPE "application/json"
#define EVENT_PREFIX "event: message\ndata: "
#define EVENT_SUFFIX "\n\n"
#define EVENT_HEARTBEAT ":\n\n"

/* Adds a header to the pending response. `value` must not contain a line break. */
void response_add_header(struct request *request, const char *name, const char *value);

/* The body is the parts, one after another. `type` is nullptr if there is none. */
void response_send(struct request *request, int status, const char *type, const struct span *parts,
                   size_t count);
void response_send_json(struct request *request, int status, struct span json);
/* 200, with {"data": json}. */
void response_send_data(struct request *request, struct span json);
/* Sends `request->call.error`, with the HTTP status of its kind. */
void response_send_error(struct request *request);
/* Fails the call as `invalid` with `message`, and sends that error with `status`. */
void response_fail(struct request *request, int status, const char *message);
int response_get_error_status(enum error_kind kind);

/* Server-sent events; the connection closes after them. Return false if the client disconnected. */
bool response_begin_events(struct request *request);
bool response_send_event(struct request *request, const struct span *parts, size_t count);
