#include "tool/embedded_script.h"
#include "base/embedded.h"
#include "bindings/support/registry.h"
#include <pthread.h>
#include <stdlib.h>

static void compile_once(struct embedded_script *embedded)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    static const struct library no_modules;
    struct script *script = &embedded->script;
    pthread_mutex_lock(&lock);
    if (!script->id) {
        *script = (struct script){
            .id = script_new_id(), .library = &no_modules, .builtins = bindings_get_modules()};
        if (!chunk_compile(&script->chunk, &arena, embedded->path, embedded_find(embedded->path)))
            abort();
    }
    pthread_mutex_unlock(&lock);
}

bool embedded_script_run(struct span *json, struct call *call, struct embedded_script *embedded,
                         const cJSON *args)
{
    compile_once(embedded);
    /* The script does no I/O, so the limit on CPU time replaces a deadline. */
    struct call script_call = {
        .arena = call->arena,
        .caller = &(struct caller){.name = "solua", .role = ROLE_READER},
        .trace_id = call->trace_id,
        .deadline_ms = INT64_MAX / 2,
        .permissions = &(struct tool_permissions){.tool = embedded->path,
                                                  .effect = EFFECT_READ,
                                                  .settings = json_new_object(call->arena)},
    };
    struct tool_result result = {};
    bool ok = script_run(&result, &script_call, &embedded->script, args);
    *json = result.json;
    call->error = script_call.error;
    return ok;
}
