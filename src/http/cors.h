/* The origins and host names of this server: CORS, and protection against DNS rebinding. */
#pragma once
#include "http/request.h"

/* Parses SOLUA_BIND, SOLUA_PUBLIC_URL and SOLUA_ORIGINS. Call it once, before listening. Returns
 * nullptr, or an error message. */
[[nodiscard]] const char *cors_configure(struct arena *arena);
bool cors_is_bound_to_loopback();

/* Returns whether the Host header of `request` is one of this server's names. */
bool cors_is_allowed_host(struct request *request);
/* Fails `request->call` if the Origin header is neither the server's own nor a configured origin.
 * Adds the CORS response headers for a configured one. */
[[nodiscard]] bool cors_check_origin(struct request *request);
