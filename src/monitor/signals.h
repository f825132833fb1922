/* Receives the signals that end a run, and passes them on to the command. */
#pragma once

#include "percore/workload/workload.h"

struct signals {
    int fd;          /* a signalfd for the ending signals and SIGCHLD */
    sigset_t ending; /* the signals that end a run */
    int received;    /* the last of those that came, or 0 */
    bool has_screen; /* The live view has the terminal, and the command has its own session. */
    struct workload *command; /* or NULL */
};

bool signals_open(struct signals *signals, const sigset_t *ignored, struct error *error);

/* Reads the pending signals and passes them on. Returns whether one of them ends the run. */
bool signals_relay(struct signals *signals);

/*
 * A thread that is stuck writing to a full pipe never reads the signalfd. So whenever the main
 * thread is outside the monitor, a watchdog ends percore one second after an ending signal. The
 * live view has no watchdog, which could not restore the terminal.
 */
void signals_arm_watchdog(const struct signals *signals);
void signals_disarm_watchdog(const struct signals *signals);

/* Disarms the watchdog and relays what is pending. Returns the ending signal that came, or 0. */
int signals_check(struct signals *signals);
