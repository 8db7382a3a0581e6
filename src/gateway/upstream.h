/* The platform's gateway as an upstream. Its responses always pass gateway_sanitize_response. */
#pragma once
#include "net/upstream.h"

extern struct upstream gateway_upstream;
