/* The pages and assets in pages/, which are compiled in. */
#pragma once
#include "http/response.h"

/* Responds with pages/`name` (.html, .css, .js or .svg), or with 404. The security headers allow
 * requests only to this server, and forbid inline scripts, inline styles and framing. Refer to an
 * asset by a relative path to assets/NAME, so that a proxy can add a path prefix. */
void static_assets_send_page(struct request *request, const char *name);

#define ASSETS "/assets/"
/* Serves ASSETS "*". */
void static_assets_send_asset(struct request *request);
