/* URL construction and validation, so that a caller's input cannot change a URL's structure. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Appends `member` to the query of `url`. Fails `call` unless it is a string, number or boolean. */
[[nodiscard]] bool url_append_parameter(struct call *call, struct buffer *url, const cJSON *member);

/* Whether `text` can be a path segment. Encoding it is not enough: servers resolve %2E%2E, read
 * %5C as a slash, and drop %09. */
bool url_segment_is_safe(struct span text);
/* Whether a path, perhaps percent-encoded, has a "." or ".." segment in any spelling. */
bool url_path_has_dot_segment(struct span path);

/* Whether `host`, in lower case and with no port, is localhost, [::1] or in 127.0.0.0/8. */
bool url_host_is_loopback(struct span host);

/* Returns "scheme://host:port" as libcurl parses it, in lower case, or nullptr unless `url` is an
 * http or https URL with no user name. `is_origin_only`, which may be nullptr, is set to whether at
 * most a slash follows the origin. */
const char *url_get_origin(struct arena *arena, const char *url, bool *is_origin_only);
/* Whether `origin`, from url_get_origin(), is one of the hosts in `permissions`. */
bool url_is_declared_origin(const struct tool_permissions *permissions, const char *origin);
