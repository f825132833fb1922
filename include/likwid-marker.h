/*
 * The marker interface of LIKWID, served by libpercore-marker. As in LIKWID, the macros do nothing
 * unless LIKWID_PERFMON is defined.
 */
#ifndef PERCORE_LIKWID_MARKER_H
#define PERCORE_LIKWID_MARKER_H

#ifdef __cplusplus
extern "C" {
#endif

/* percore needs none of these three, so they do nothing. */
void likwid_markerInit(void);
void likwid_markerThreadInit(void);
void likwid_markerClose(void);

/* These return 0, or -EFAULT outside percore and for a region in the wrong state. */
int likwid_markerRegisterRegion(const char *tag);
int likwid_markerStartRegion(const char *tag);
int likwid_markerStopRegion(const char *tag);
int likwid_markerResetRegion(const char *tag);

/* Gives the thread's totals. `*event_count` is the room in `events`, then the number used. */
void likwid_markerGetRegion(const char *tag, int *event_count, double *events, double *seconds,
                            int *calls);
/* Under `percore --likwid -m`, goes on to the next group of -g. */
void likwid_markerNextGroup(void);
/* percore has the results at all times and writes no such file, so this returns -ENOTSUP. */
int likwid_markerWriteFile(const char *path);

int likwid_getProcessorId(void);
/* Both pin the calling thread, and return 1 on success. */
int likwid_pinThread(int cpu);
int likwid_pinProcess(int cpu);

#ifdef __cplusplus
}
#endif

#ifdef LIKWID_PERFMON
#define PERCORE_IF_PERFMON(call) call
#else
#define PERCORE_IF_PERFMON(call)
#endif

#define LIKWID_MARKER_INIT PERCORE_IF_PERFMON(likwid_markerInit())
#define LIKWID_MARKER_THREADINIT PERCORE_IF_PERFMON(likwid_markerThreadInit())
#define LIKWID_MARKER_CLOSE PERCORE_IF_PERFMON(likwid_markerClose())
#define LIKWID_MARKER_SWITCH PERCORE_IF_PERFMON(likwid_markerNextGroup())
#define LIKWID_MARKER_REGISTER(tag) PERCORE_IF_PERFMON(likwid_markerRegisterRegion(tag))
#define LIKWID_MARKER_START(tag) PERCORE_IF_PERFMON(likwid_markerStartRegion(tag))
#define LIKWID_MARKER_STOP(tag) PERCORE_IF_PERFMON(likwid_markerStopRegion(tag))
#define LIKWID_MARKER_RESET(tag) PERCORE_IF_PERFMON(likwid_markerResetRegion(tag))
#define LIKWID_MARKER_WRITE_FILE(path) PERCORE_IF_PERFMON(likwid_markerWriteFile(path))
#define LIKWID_MARKER_GET(tag, event_count, events, seconds, calls) \
    PERCORE_IF_PERFMON(likwid_markerGetRegion(tag, event_count, events, seconds, calls))

#endif
