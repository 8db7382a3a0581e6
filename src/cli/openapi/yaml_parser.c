#include "cli/openapi/yaml_parser.h"
#include <yaml.h>

/* A userdata, so that an error cannot leak either member. Its user value is the text. */
struct event_reader {
    yaml_parser_t parser;
    yaml_event_t event;
};

static int l_free_reader(lua_State *L)
{
    struct event_reader *reader = lua_touserdata(L, 1);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    return 0;
}

MAY_RAISE static int push_event(lua_State *L, const char *kind, yaml_mark_t mark,
                                const yaml_char_t *anchor)
{
    lua_pushstring(L, kind);
    lua_pushinteger(L, (lua_Integer)mark.line + 1);
    lua_pushstring(L, (const char *)anchor);
    return 3;
}

MAY_RAISE static int push_scalar(lua_State *L, const yaml_event_t *event)
{
    const char *tag = (const char *)event->data.scalar.tag;
    push_event(L, "scalar", event->start_mark, event->data.scalar.anchor);
    lua_pushlstring(L, (const char *)event->data.scalar.value, event->data.scalar.length);
    lua_pushboolean(L, tag ? strcmp(tag, YAML_INT_TAG) == 0 || strcmp(tag, YAML_FLOAT_TAG) == 0 ||
                                 strcmp(tag, YAML_BOOL_TAG) == 0 || strcmp(tag, YAML_NULL_TAG) == 0
                           : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
    return 5;
}

MAY_RAISE static int push_error(lua_State *L, const yaml_parser_t *parser)
{
    push_event(L, "error", parser->error == YAML_READER_ERROR ? parser->mark : parser->problem_mark,
               nullptr);
    lua_pushstring(L, parser->problem ? parser->problem : "out of memory");
    return 4;
}

MAY_RAISE static int l_read_event(lua_State *L)
{
    struct event_reader *reader = lua_touserdata(L, lua_upvalueindex(1));
    for (yaml_event_t *event = &reader->event;;) {
        yaml_event_delete(event);
        if (!yaml_parser_parse(&reader->parser, event))
            return push_error(L, &reader->parser);
        switch (event->type) {
        case YAML_SCALAR_EVENT:
            return push_scalar(L, event);
        case YAML_ALIAS_EVENT:
            return push_event(L, "alias", event->start_mark, event->data.alias.anchor);
        case YAML_MAPPING_START_EVENT:
            return push_event(L, "mapping", event->start_mark, event->data.mapping_start.anchor);
        case YAML_SEQUENCE_START_EVENT:
            return push_event(L, "sequence", event->start_mark, event->data.sequence_start.anchor);
        case YAML_MAPPING_END_EVENT:
        case YAML_SEQUENCE_END_EVENT:
            return push_event(L, "end", event->start_mark, nullptr);
        case YAML_STREAM_END_EVENT:
        case YAML_NO_EVENT:
            return 0;
        default:
            break;
        }
    }
}

MAY_RAISE int yaml_push_event_iterator(lua_State *L)
{
    static const luaL_Reg metamethods[] = {{"__gc", l_free_reader}, {}};
    struct span text = binding_check_span(L, 1);
    struct event_reader *reader = lua_newuserdatauv(L, sizeof *reader, 1);
    *reader = (struct event_reader){};
    binding_set_class(L, "yaml reader", metamethods, nullptr);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    if (!yaml_parser_initialize(&reader->parser))
        return luaL_error(L, "there is no memory for a YAML parser");
    yaml_parser_set_input_string(&reader->parser, (const yaml_char_t *)text.data, text.len);
    lua_pushcclosure(L, l_read_event, 1);
    return 1;
}
