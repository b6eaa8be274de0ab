/* syscalls.c: the system calls under newlib, as host calls. */
#include "system.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

/* newlib's wrappers look for the cause here, and copy it to the program's errno. */
#undef errno
extern int errno;

static int checked(int32_t result) {
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

int _open(const char *path, int flags, int mode) {
    return checked(host_call(HOST_OPEN, (uintptr_t)path, flags, mode));
}

int _close(int file) {
    return checked(host_call(HOST_CLOSE, file, 0, 0));
}

int _read(int file, void *buffer, size_t size) {
    return checked(host_call(HOST_READ, file, (uintptr_t)buffer, size));
}

int _write(int file, const void *buffer, size_t size) {
    return checked(host_write(file, buffer, size));
}

off_t _lseek(int file, off_t offset, int whence) {
    return checked(host_call(HOST_LSEEK, file, offset, whence));
}

static int describe(uint32_t number, uintptr_t file, struct stat *status) {
    HostStat found;
    if (checked(host_call(number, file, (uintptr_t)&found, 0)) < 0)
        return -1;
    *status = (struct stat){.st_mode = found.mode, .st_size = (off_t)found.size};
    return 0;
}

int _stat(const char *path, struct stat *status) {
    return describe(HOST_STAT, (uintptr_t)path, status);
}

int _fstat(int file, struct stat *status) {
    return describe(HOST_FSTAT, file, status);
}

int _isatty(int file) {
    return checked(host_call(HOST_ISATTY, file, 0, 0)) > 0;
}

int _unlink(const char *path) {
    return checked(host_call(HOST_UNLINK, (uintptr_t)path, 0, 0));
}

int _rename(const char *old_path, const char *new_path) {
    return checked(host_call(HOST_RENAME, (uintptr_t)old_path, (uintptr_t)new_path, 0));
}

int _fcntl(int file, int command, int argument) {
    (void)file, (void)command, (void)argument;
    return checked(-ENOSYS);
}

static HostTime host_time(void) {
    HostTime now;
    host_call(HOST_CLOCK, (uintptr_t)&now, 0, 0);
    return now;
}

int _gettimeofday(struct timeval *time, void *zone) {
    (void)zone;
    HostTime now = host_time();
    *time = (struct timeval){now.seconds, (suseconds_t)now.microseconds};
    return 0;
}

clock_t _times(struct tms *spent) {
    HostTime now = host_time();
    *spent = (struct tms){.tms_utime = now.seconds * CLOCKS_PER_SEC + now.microseconds / (1000000 / CLOCKS_PER_SEC)};
    return spent->tms_utime;
}

int _getpid(void) {
    return 1;
}

/* `raise` comes here with a signal that has no handler. */
int _kill(int process, int signal) {
    if (process != _getpid())
        return checked(-ESRCH);
    if (signal)
        __weir_host_call((void *)HOST_ABORT);
    return 0;
}
