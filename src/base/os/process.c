#include "base/os/process.h"
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A socket could otherwise reuse the number of a closed standard descriptor, and receive the log.
 */
static void open_standard_descriptors()
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

void process_init()
{
    open_standard_descriptors();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit file_limit;
    if (getrlimit(RLIMIT_NOFILE, &file_limit) == 0) {
        file_limit.rlim_cur = file_limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &file_limit);
    }
    allocator_init();
}

const char *process_find_data_path(struct arena *arena, const char *name)
{
    static const char *const relative_directories[] = {"", "/../share/solua"};
    char executable[PATH_MAX], resolved[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return nullptr;
    *strrchr(executable, '/') = '\0';
    for (size_t i = 0; i < COUNT(relative_directories); i++)
        if (realpath(arena_format(arena, "%s%s/%s", executable, relative_directories[i], name),
                     resolved))
            return arena_copy(arena, span_from_string(resolved));
    return nullptr;
}

const char *process_get_variable(const char *name, const char *default_value)
{
    const char *value = getenv(name);
    return value && *value ? value : default_value;
}
