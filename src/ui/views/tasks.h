/* The tasks view: the workload's threads, or the threads that last ran on the selected CPUs. */
#pragma once

#include "view.h"

/* Returns the thread under the cursor, or NULL if the list is empty. */
const struct proc_task *tasks_at_cursor(struct ui *ui);

ui_handler act_task_scope, act_task_find;
