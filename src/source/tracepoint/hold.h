/*
 * Spares percore the wait for RCU, about 50 ms, that comes with closing a tracepoint's last event.
 * A disabled event holds the tracepoint until percore exits. If there are many, a child process
 * then closes them.
 */
#pragma once

#include <stdint.h>

/* Only the main thread may call it. A failure costs nothing but that time. */
void tracepoint_hold(uint64_t id);
