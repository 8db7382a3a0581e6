#include "tool/loader/parallel_load.h"
#include "base/os/thread.h"
#include "tool/loader/load.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_LOADERS = 4,
    FILES_PER_LOADER = 16,
    /* Adjacent tasks often require the same modules, so a thread claims several at once. */
    BATCH_SIZE = 4,
};

struct task {
    uint64_t dependency_hash;
    struct source *source;
};

struct load_queue {
    struct task *tasks;
    size_t count;
    atomic_size_t next;
    struct library_set *library_set; /* to load with; nullptr while compiling */
    bool mock_secrets;
};

static int compare_dependency_hashes(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    return (a->dependency_hash > b->dependency_hash) - (a->dependency_hash < b->dependency_hash);
}

static void *run_loader_thread(void *shared)
{
    struct load_queue *queue = shared;
    struct manifest_loader manifest_loader = {};
    for (size_t first; (first = atomic_fetch_add(&queue->next, BATCH_SIZE)) < queue->count;) {
        for (size_t i = first; i < first + BATCH_SIZE && i < queue->count; i++) {
            struct source *source = queue->tasks[i].source;
            if (queue->library_set)
                source_load(source, &manifest_loader, queue->library_set, queue->mock_secrets);
            else
                source_compile(source);
        }
    }
    manifest_loader_close(&manifest_loader);
    return nullptr;
}

static void list_tasks(struct load_queue *queue, const struct sources *sources)
{
    queue->tasks = alloc_or_abort(sources->count * sizeof *queue->tasks);
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i]->changed && !source_is_deleted(sources->list[i]))
            queue->tasks[queue->count++].source = sources->list[i];
}

static void run_tasks(struct load_queue *queue)
{
    pthread_t threads[MAX_LOADERS - 1];
    size_t thread_count = 0, core_count = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    while (thread_count < COUNT(threads) && thread_count + 1 < core_count &&
           thread_count < queue->count / FILES_PER_LOADER &&
           thread_start(&threads[thread_count], run_loader_thread, queue))
        thread_count++;
    run_loader_thread(queue);
    while (thread_count--)
        pthread_join(threads[thread_count], nullptr);
    free(queue->tasks);
}

void parallel_compile_sources(const struct sources *sources)
{
    struct load_queue queue = {};
    list_tasks(&queue, sources);
    run_tasks(&queue);
}

void parallel_load_sources(const struct sources *sources, struct library_set *library_set,
                           bool mock_secrets)
{
    struct load_queue queue = {.library_set = library_set, .mock_secrets = mock_secrets};
    list_tasks(&queue, sources);
    for (struct task *task = queue.tasks; task < queue.tasks + queue.count; task++)
        task->dependency_hash = manifest_compute_dependency_hash(
            &library_set->libraries[task->source->directory_index], &task->source->chunk);
    qsort(queue.tasks, queue.count, sizeof *queue.tasks, compare_dependency_hashes);
    run_tasks(&queue);
}
