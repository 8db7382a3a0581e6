/* Exposes libyaml's event parser to Lua. yaml.lua builds values from the events. */
#pragma once
#include "sandbox/binding.h"

/* (text) -> iterator. Each call of it returns `kind, line, anchor, text, is_plain`. `kind` is
 * "scalar", "alias", "mapping", "sequence", "end" or "error", or nil after the last event. `text`
 * is a scalar's, or an error's message. */
MAY_RAISE int yaml_push_event_iterator(lua_State *L);
