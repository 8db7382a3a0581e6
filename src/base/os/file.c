#include "base/os/file.h"
#include "base/buffer.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIN_READ_BYTES = 1500 };

bool file_read_descriptor(struct span *out, struct arena *arena, int descriptor, size_t max_bytes)
{
    struct buffer content = {.arena = arena};
    while (content.len <= max_bytes) {
        char *destination = buffer_reserve(&content, MIN_READ_BYTES);
        ssize_t read_bytes = read(descriptor, destination, content.capacity - content.len - 1);
        if (read_bytes == 0) {
            *out = buffer_to_span(&content);
            return true;
        }
        if (read_bytes < 0 && errno != EINTR)
            return false;
        content.len += read_bytes < 0 ? 0 : (size_t)read_bytes;
    }
    errno = EFBIG;
    return false;
}

bool file_read(struct span *out, struct arena *arena, const char *path, size_t max_bytes)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool ok = file_read_descriptor(out, arena, descriptor, max_bytes);
    int saved_errno = errno;
    close(descriptor);
    errno = saved_errno;
    return ok;
}

bool file_write_descriptor(int descriptor, struct span bytes)
{
    while (bytes.len) {
        ssize_t written = write(descriptor, bytes.data, bytes.len);
        /* Another process that shares the pipe may have set O_NONBLOCK. */
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes = span_skip(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

bool file_create_directories(const char *path, unsigned mode)
{
    char prefix[PATH_MAX];
    size_t len = strlen(path);
    if (len >= sizeof prefix) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (size_t end = 1; end <= len; end++) {
        if (end < len && path[end] != '/')
            continue;
        *(char *)mempcpy(prefix, path, end) = '\0';
        if (!file_is_directory(prefix) && mkdir(prefix, mode) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
