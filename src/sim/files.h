/* files.h: a simulated program's files. Flags are newlib's, and a failure gives minus newlib's errno. */
#ifndef WEIR_SIM_FILES_H
#define WEIR_SIM_FILES_H

#include "base/arena.h"
#include "tta/host_calls.h"

typedef struct GuestFiles GuestFiles;

/* `output`, unless it is NULL, stands for weir's standard output. */
GuestFiles *guest_files_new(Arena *arena, GString *output);

/* Standard output and error are buffered together, and flushed before anything else is done. Returns the host's errno
 * if any of their bytes have been lost, and else 0. */
int guest_flush(GuestFiles *files);

int32_t guest_open(GuestFiles *files, const char *path, uint32_t flags, uint32_t mode);
int32_t guest_close(GuestFiles *files, uint32_t file);
int32_t guest_read(GuestFiles *files, uint32_t file, void *buffer, uint32_t size);
int32_t guest_write(GuestFiles *files, uint32_t file, const void *buffer, uint32_t size);
int32_t guest_lseek(GuestFiles *files, uint32_t file, int32_t offset, uint32_t whence);
/* Of `path`, or if that is NULL of `file`. */
int32_t guest_stat(GuestFiles *files, const char *path, uint32_t file, HostStat *status);
int32_t guest_isatty(GuestFiles *files, uint32_t file);
int32_t guest_unlink(GuestFiles *files, const char *path);
int32_t guest_rename(GuestFiles *files, const char *from, const char *to);

#endif
