/* host_calls.h: how a program on a simulated machine reaches the host. The C library and the simulators share it.
 *
 * The program fills in a HostCall, and stores its address in the word at HOST_CALL_WORD. The host serves it within that
 * cycle. Flags, modes and errors have newlib's values. */
#ifndef WEIR_TTA_HOST_CALLS_H
#define WEIR_TTA_HOST_CALLS_H

#include <stdint.h>

enum {
    HOST_CALL_WORD = 4,
    HOST_HEAP_START_WORD = 8, /* starts as the first address past everything static */
    HOST_CYCLES_PER_SECOND = 100000000,
};

/* The numbers are unlikely ones, so that a store through a null pointer does not pass for a call. */
enum {
    HOST_EXIT = 0x7700, /* (status) */
    /* (buffer, size): gives the bytes needed. If `size` is enough, the buffer, which is aligned to a word, gets argc,
     * then argv with its null pointer, then the strings. */
    HOST_ARGUMENTS,
    HOST_OPEN,   /* (path, flags, mode): gives the file */
    HOST_CLOSE,  /* (file) */
    HOST_READ,   /* (file, buffer, size): gives the bytes read */
    HOST_WRITE,  /* (file, buffer, size): gives the bytes written */
    HOST_LSEEK,  /* (file, offset, whence): gives the position */
    HOST_STAT,   /* (path, HostStat *) */
    HOST_FSTAT,  /* (file, HostStat *) */
    HOST_ISATTY, /* (file): gives 1, or fails */
    HOST_UNLINK, /* (path) */
    HOST_RENAME, /* (old path, new path) */
    HOST_CLOCK,  /* (HostTime *): the time since reset, from the count of cycles. It serves as the date too */
    /* These stand in for the operations of the same names, on a machine that lacks them. */
    HOST_RECEIVE, /* (channel): gives the item */
    HOST_SEND,    /* (channel, item) */
};

/* These end the run with an error. They need no HostCall: the number, which is no aligned address, may itself be stored
 * at HOST_CALL_WORD. */
enum {
    HOST_ABORT = 0x7741,
    HOST_STACK_OVERFLOW = 0x7743,
    HOST_TRAP = 0x7745,
    HOST_DIVISION_BY_ZERO = 0x7747,
};

/* This, with the lowest byte of a status in its own, may be stored there in place of HOST_EXIT. Hardware with no host
 * then needs no logic to fetch the status. */
enum { HOST_EXITED = -0x7800 };

typedef struct {
    uint32_t number;
    uint32_t arguments[3];
    int32_t result; /* minus the errno, if it fails */
} HostCall;

typedef struct {
    uint32_t mode, size;
} HostStat;

typedef struct {
    uint32_t seconds, microseconds;
} HostTime;

#endif
