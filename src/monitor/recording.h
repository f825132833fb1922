/* Keeps a run's recording up to date. Without a recording, these functions do nothing. */
#pragma once

#include "state.h"

/* Opens the file, and raises the settings' ring size and wake rate to what the recorder needs. */
bool recording_prepare(struct monitor *monitor, struct error *error);
void recording_follow(struct monitor *monitor);
void recording_end(struct monitor *monitor);
