#include "untrusted.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "percore/base/number.h"

/* Opening a device can act on it. O_PATH does not, and pins the file while it is checked. */
int untrusted_open(const char *path, int flags, struct stat *status)
{
    const int path_fd = open(path, O_PATH | O_CLOEXEC | flags);
    char link[sizeof("/proc/self/fd/2147483647")];
    int fd = -1;

    if (path_fd < 0)
        return -1;
    snprintf(link, sizeof(link), "/proc/self/fd/%u", (unsigned)path_fd);
    if (fstat(path_fd, status) == 0 && S_ISREG(status->st_mode))
        fd = open(link, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    close(path_fd);
    return fd;
}

bool stamp_is_after(struct timespec stamp, uint64_t time_ns)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);

    const double stamp_age_s =
        (double)now.tv_sec - (double)stamp.tv_sec + 1e-9 * (double)(now.tv_nsec - stamp.tv_nsec);

    return stamp_age_s < seconds_from_ns(clock_now_ns()) - seconds_from_ns(time_ns);
}
