/* MAY_RAISE marks each function that can exit by a long jump instead of returning.
 *
 * Lua raises an error with longjmp, from almost any API function, because any allocation can fail.
 * The sandbox enforces its time and memory limits with siglongjmp, so that pcall cannot catch them.
 * Both jumps skip the rest of every C function on the stack, up to lua_pcall() or sandbox_run().
 *
 * So a function that calls a marked function, or a Lua API function that can raise an error:
 * - is marked too, unless it is the one that catches the jump;
 * - holds no lock, descriptor or malloc() block across that call, and allocates from the call's
 *   arena instead, which the sandbox frees;
 * - restores any state that it changed temporarily before that call.
 *
 * The layers below the sandbox never call Lua. They return false and set `call->error`, which a
 * binding raises with binding_raise() after they have released their resources. */
#pragma once

#define MAY_RAISE
