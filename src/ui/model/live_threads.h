/* What /proc says of threads at this moment. A breakdown knows neither their state and affinity,
 * nor those that did not run. A thread is read on demand, and at most once a second. */
#pragma once

#include "percore/base/cpuset.h"
#include "percore/base/process.h"

struct live_thread {
    pid_t pid, tid;
    struct process_stat stat;
    uint64_t start_ns;    /* since the start of the run, or 0 if it is older */
    const char *affinity; /* "" if it cannot be read */
};

struct live_threads {
    struct live_thread **items;
    size_t count;
};

/* A zeroed cache is empty. What it gives lasts until threads_refresh or threads_forget. */
struct thread_cache {
    struct arena arena;
    uint64_t run_start_ns; /* as clock_now_ns tells it */
    uint64_t read_ns;
    struct live_threads known;
    struct live_threads listed; /* of the tree with this root */
    pid_t listed_root;
};

/* Tells the cache how long the run has lasted so far. */
void threads_set_age(struct thread_cache *cache, uint64_t age_ns);

/* Forgets what is older than a second. */
void threads_refresh(struct thread_cache *cache);
void threads_forget(struct thread_cache *cache);

/* Returns NULL if the process has no such thread. */
const struct live_thread *threads_find(struct thread_cache *cache, pid_t pid, pid_t tid);

/* Lists the threads of a tree or, if that is NULL, of one process. */
struct live_threads threads_list(struct thread_cache *cache, const struct process_tree *tree,
                                 pid_t pid);

/* Reads /proc anew, and returns whether the thread's ID still belongs to the same thread. */
bool thread_still_lives(const struct live_thread *thread);

/* Returns a word for a letter of /proc/PID/stat. */
const char *thread_state_name(char state);
