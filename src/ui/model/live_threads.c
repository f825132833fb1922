#include "live_threads.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "percore/base/number.h"
#include "percore/snapshot/schema.h"

enum {
    LISTED_LIMIT = 2048, /* Reading more would make keys wait. */
};

void threads_set_age(struct thread_cache *cache, uint64_t age_ns)
{
    cache->run_start_ns = clock_now_ns() - age_ns;
}

/* /proc counts from the boot, and includes time in suspend, which the run's clock leaves out. */
static uint64_t time_in_run_ns(const struct thread_cache *cache, uint64_t ticks)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);

    const uint64_t start_ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec -
                              (clock_now_ns() - cache->run_start_ns);

    return MAX(ticks * TICK_NS, start_ns) - start_ns;
}

void threads_forget(struct thread_cache *cache)
{
    arena_free(&cache->arena);
    *cache = (struct thread_cache){.run_start_ns = cache->run_start_ns};
}

void threads_refresh(struct thread_cache *cache)
{
    if (clock_now_ns() - cache->read_ns < NS_PER_S * 9 / 10) /* Samples come a little early. */
        return;
    threads_forget(cache);
    cache->read_ns = clock_now_ns();
}

static struct live_thread *read_thread(struct thread_cache *cache, pid_t pid, pid_t tid)
{
    struct live_thread *const thread = ARENA_NEW(&cache->arena, struct live_thread, 1);
    struct cpuset affinity;

    *thread = (struct live_thread){pid, tid, .affinity = ""};
    *ARENA_PUSH(&cache->arena, cache->known.items, cache->known.count) = thread;
    if (!process_read_stat(pid, tid, &thread->stat)) {
        thread->stat.state = 0;
        return NULL;
    }
    thread->start_ns = time_in_run_ns(cache, thread->stat.start_ticks);
    if (affinity_get(tid, &affinity))
        thread->affinity = cpuset_format(&cache->arena, &affinity);
    return thread;
}

const struct live_thread *threads_find(struct thread_cache *cache, pid_t pid, pid_t tid)
{
    for (size_t i = 0; i < cache->known.count; i++)
        if (cache->known.items[i]->tid == tid && cache->known.items[i]->pid == pid)
            return cache->known.items[i]->stat.state ? cache->known.items[i] : NULL;
    return pid > 0 && tid > 0 ? read_thread(cache, pid, tid) : NULL;
}

static void list_thread(pid_t pid, pid_t tid, void *context)
{
    struct thread_cache *const cache = context;
    struct live_thread *const thread =
        cache->listed.count < LISTED_LIMIT ? read_thread(cache, pid, tid) : NULL;

    if (thread)
        *ARENA_PUSH(&cache->arena, cache->listed.items, cache->listed.count) = thread;
}

struct live_threads threads_list(struct thread_cache *cache, const struct process_tree *tree,
                                 pid_t pid)
{
    const pid_t root = tree ? -1 : pid;

    if (root == cache->listed_root)
        return cache->listed;
    cache->listed = (struct live_threads){0};
    cache->listed_root = root;
    if (tree)
        process_each_in_tree(tree, list_thread, cache);
    else
        process_each_thread(pid, false, list_thread, cache);
    return cache->listed;
}

bool thread_still_lives(const struct live_thread *thread)
{
    struct process_stat stat;

    return process_read_stat(thread->pid, thread->tid, &stat) && stat.state != 'Z' &&
           stat.start_ticks == thread->stat.start_ticks;
}

const char *thread_state_name(char state)
{
    static const char letters[] = "RSDTtZI";
    static const char *const names[] = {"running", "sleeping", "blocked", "stopped",
                                        "traced",  "zombie",   "idle"};
    const char *const found = state ? strchr(letters, state) : NULL;

    return found ? names[found - letters] : "other";
}
