/* Bindings that validate and derive addresses. */
#include "bindings/solana/helpers.h"
#include "solana/address.h"
#include "solana/programs.h"

MAY_RAISE static int l_key(lua_State *L) /* key(address, name?) -> 32 bytes */
{
    struct pubkey key = solana_check_key(L, 1, luaL_optstring(L, 2, "address"));
    return binding_push_span(L, pubkey_to_span(&key));
}

MAY_RAISE static int l_is_on_curve(lua_State *L)
{
    struct pubkey key = solana_check_key(L, 1, "address");
    lua_pushboolean(L, address_is_on_curve(&key));
    return 1;
}

MAY_RAISE static int l_program_name(lua_State *L)
{
    struct pubkey key = solana_check_key(L, 1, "programId");
    lua_pushstring(L, program_get_name(&key));
    return 1;
}

MAY_RAISE static int l_pda(lua_State *L) /* pda(programId, seeds) -> address, bump */
{
    struct pubkey address, program = solana_check_key(L, 1, "programId");
    struct span seeds[PDA_MAX_SEEDS];
    luaL_checktype(L, 2, LUA_TTABLE);
    size_t count = lua_rawlen(L, 2);
    if (count > PDA_MAX_SEEDS)
        return binding_fail(L, ERROR_INVALID,
                            "seeds has %zu items, but the limit is 15 (the bump is the 16th)",
                            count);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, 2, (lua_Integer)i + 1) == LUA_TSTRING, 2,
                      "each seed must be a string of bytes");
        seeds[i].data = lua_tolstring(L, -1, &seeds[i].len);
        lua_pop(L, 1); /* the table keeps it alive */
        if (seeds[i].len > SEED_MAX_BYTES)
            return binding_fail(L, ERROR_INVALID, "seeds[%zu] has %zu bytes, but the limit is 32",
                                i, seeds[i].len);
    }
    uint8_t bump;
    if (!address_find_pda(&address, &bump, &program, seeds, count))
        return luaL_error(L, "no bump yields an off-curve address for these seeds");
    solana_push_key(L, &address);
    lua_pushinteger(L, bump);
    return 2;
}

MAY_RAISE static int l_seeded_address(lua_State *L) /* seeded_address(base, seed, programId) */
{
    struct pubkey address, base = solana_check_key(L, 1, "base");
    struct pubkey owner = solana_check_key(L, 3, "programId");
    struct span seed = binding_check_span(L, 2);
    if (!address_derive_with_seed(&address, &base, seed, &owner))
        return binding_fail(L, ERROR_INVALID, "%s",
                            seed.len > SEED_MAX_BYTES ? "seed may have at most 32 bytes"
                                                      : "programId cannot own a seeded address");
    solana_push_key(L, &address);
    return 1;
}

/* `programId` has no default, because the wrong program yields a valid but different address. */
MAY_RAISE static int l_token_address(lua_State *L) /* token_address(owner, mint, programId) */
{
    struct pubkey address, owner = solana_check_key(L, 1, "owner");
    struct pubkey mint = solana_check_key(L, 2, "mint");
    struct pubkey program = solana_check_key(L, 3, "programId");
    if (!program_is_token(&program))
        return binding_fail(L, ERROR_INVALID,
                            "programId must be the Token or the Token-2022 program");
    address_derive_token_account(&address, &owner, &mint, &program);
    solana_push_key(L, &address);
    return 1;
}

const luaL_Reg solana_address_functions[] = {
    {"key", l_key},
    {"is_on_curve", l_is_on_curve},
    {"program_name", l_program_name},
    {"pda", l_pda},
    {"seeded_address", l_seeded_address},
    {"token_address", l_token_address},
    {},
};
