/*
 * Lets several runs read one pipe or socket. Each run gets a pipe of its own, which a thread fills
 * with what earlier runs were given, and then with more of the source. The source is read only as
 * the command asks, because it may never end, or be meant for the script around percore.
 */
#pragma once

#include "percore/base/arena.h"

struct replay;

struct replay *replay_new(struct arena *arena, int fd);

/* Puts a new, empty pipe in the place of the descriptor. */
bool replay_rewind(struct replay *replay, struct error *error);

/* As rerun_feed and rerun_stop. */
bool replay_start(struct replay *replay, struct error *error);
bool replay_stop(struct replay *replay, struct error *error);

/* Puts the source back. */
void replay_close(struct replay *replay);
