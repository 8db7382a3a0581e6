/* Fuzzes the OpenAPI importer, with its YAML parser. */
#include "cli/openapi/importer.h"
#include "support/fuzz.h"
#include <sys/mman.h>
#include <unistd.h>

void fuzz_run_input(struct call *call, struct span input)
{
    struct arena *arena = call->arena;
    int fd = memfd_create("openapi", MFD_CLOEXEC);
    EXPECT(fd >= 0 && write(fd, input.data, input.len) == (ssize_t)input.len);
    /* No file can be created under /dev/null, so each import fails at its first write. */
    cJSON *options = fuzz_parse(
        arena,
        SPAN("{\"group\":\"api\",\"tags\":[],\"operations\":[],\"directories\":[\"/dev/null\"]}"));
    json_add_string(arena, options, "path", arena_format(arena, "/proc/self/fd/%d", fd));
    EXPECT(importer_run(arena, options));
    close(fd);
}
