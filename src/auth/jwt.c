#include "auth/jwt.h"
#include "base/encoding.h"
#include "base/string.h"
#include <math.h>
#include <stdlib.h>

/* The issuer's clock may be ahead by this much. An expiry time has no such tolerance. */
enum { MAX_CLOCK_SKEW_MS = 60000, MAX_DEPTH = 16 };
/* In the year 9999. A later time is clamped to it. */
constexpr double MAX_UNIX_S = 253402300799;

bool jwt_has_format(const char *credential)
{
    const char *first_dot = strchr(credential, '.');
    return first_dot && strchr(first_dot + 1, '.') == strrchr(credential, '.');
}

static const cJSON *decode_object(struct arena *arena, struct span text)
{
    struct json_error error;
    struct span bytes;
    const cJSON *json = text.len && base64url_decode(&bytes, arena, text)
                            ? json_parse(arena, bytes, MAX_DEPTH, &error)
                            : nullptr;
    return cJSON_IsObject(json) ? json : nullptr;
}

/* Many issuers give an access token the generic type, or none. */
static bool has_access_token_type(const cJSON *header)
{
    const char *type = json_get_string(header, "typ");
    if (!type)
        return !json_get(header, "typ");
    if (strncasecmp(type, "application/", strlen("application/")) == 0)
        type += strlen("application/");
    return strcasecmp(type, "at+jwt") == 0 || strcasecmp(type, "JWT") == 0;
}

const char *jwt_parse(struct jwt *out, struct arena *arena, struct span text)
{
    if (text.len > JWT_MAX_BYTES)
        return arena_format(arena, "it has %zu bytes, and the limit is %d", text.len,
                            JWT_MAX_BYTES);
    struct span header_text = {}, payload = {}, signature = text;
    string_split(&header_text, &signature, '.');
    string_split(&payload, &signature, '.');
    const cJSON *header = decode_object(arena, header_text);
    *out = (struct jwt){.key_id = json_get_string(header, "kid"),
                        .claims = decode_object(arena, payload)};
    if (!header || !out->claims || !signature.data ||
        !base64url_decode(&out->signature, arena, signature) ||
        (json_get(header, "kid") && !out->key_id))
        return "it is not a well-formed JWT";
    out->signed_bytes = span_from_range(text.data, payload.data + payload.len);
    int algorithm = jwk_find_algorithm(json_get_string(header, "alg"));
    if (algorithm < 0)
        return "its alg is not RS256, ES256 or EdDSA";
    out->algorithm = (enum jwk_algorithm)algorithm;
    if (json_get(header, "crit"))
        return "its header has crit, and no extension is supported";
    return has_access_token_type(header) ? nullptr : "its typ is not at+jwt or JWT";
}

/* Sets `*unix_ms` to 0 if the claim `name` is absent. Returns false if it is not a number. */
static bool read_time(int64_t *unix_ms, const cJSON *claims, const char *name)
{
    const cJSON *claim = json_get(claims, name);
    double seconds = json_is_number(claim) ? strtod(claim->valuestring, nullptr) : 0;
    *unix_ms = (int64_t)(fmin(fmax(seconds, 0), MAX_UNIX_S) * 1000);
    return !claim || json_is_number(claim);
}

static bool has_audience(const cJSON *claims, const char *audience)
{
    const cJSON *claim = json_get(claims, "aud");
    JSON_FOR_EACH (item, cJSON_IsArray(claim) ? claim : nullptr)
        if (json_string_equals(item, audience))
            return true;
    return json_string_equals(claim, audience);
}

const char *jwt_check_claims(struct jwt *jwt, struct arena *arena, const char *issuer,
                             const char *audience, int64_t now_ms)
{
    const cJSON *claims = jwt->claims;
    const char *subject = json_get_string(claims, "sub");
    int64_t not_before_ms, issued_at_ms;
    if (!json_member_equals(claims, "iss", issuer))
        return arena_format(arena, "its iss is not %s", issuer);
    if (!has_audience(claims, audience))
        return arena_format(arena, "its aud does not include %s", audience);
    if (!subject || !*subject)
        return "it has no sub";
    if (!json_get(claims, "exp"))
        return "it has no exp";
    if (!read_time(&jwt->expires_at_ms, claims, "exp") ||
        !read_time(&not_before_ms, claims, "nbf") || !read_time(&issued_at_ms, claims, "iat"))
        return "its exp, nbf or iat is not a number";
    if (now_ms >= jwt->expires_at_ms)
        return "it has expired";
    if (not_before_ms > now_ms + MAX_CLOCK_SKEW_MS || issued_at_ms > now_ms + MAX_CLOCK_SKEW_MS)
        return "its nbf or iat is in the future";
    /* RFC 9449, section 7.2. */
    return json_get(claims, "cnf") ? "it is bound to a key (cnf), so it is not a bearer token"
                                   : nullptr;
}
