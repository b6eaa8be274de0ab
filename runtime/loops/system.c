/* system.c: a program's own `read` or `open` may be anything, so files are read by system calls. */
#include "loops/system.h"

#include "network.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LARGEST_STACK = 1 << 30, PATH_BYTES = 512 };

bool system_is_eager(void) {
    static atomic_int answer; /* 0 until it is known */
    if (!answer)
        answer = getenv("WEIR_EAGER_THREADS") ? 1 : -1;
    return answer > 0;
}

int64_t system_whim(int64_t bound) {
    static _Atomic uint64_t state;
    uint64_t bits = atomic_fetch_add_explicit(&state, 0x9E3779B97F4A7C15, memory_order_relaxed);
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93;
    return (int64_t)((bits ^ bits >> 32) % (uint64_t)bound);
}

int system_threads_asked(void) {
    const char *text = getenv("WEIR_THREADS");
    char *end = NULL;
    const long threads = text ? strtol(text, &end, 10) : 0;
    return threads > 0 && !*end ? (int)(threads < INT_MAX ? threads : INT_MAX) : 0;
}

/* `text` is empty if the file cannot be read. */
static void read_text(const char *path, char *text, size_t room) {
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long bytes = file < 0 ? 0 : syscall(SYS_read, file, text, room - 1);
    text[bytes > 0 ? bytes : 0] = '\0';
    if (file >= 0)
        syscall(SYS_close, file);
}

/* The number in a column of a file, or 0. */
static long read_number(const char *folder, const char *name, int column) {
    char path[2 * PATH_BYTES], text[128], *rest = text;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    read_text(path, text, sizeof text);
    long number = 0;
    for (int i = 0; i <= column; i++)
        number = strtol(rest, &rest, 10);
    return number;
}

/* The quotas of a group and of all above it apply. A part of a core counts if it is at least half. */
static int within_quotas(int cores, const char *root, const char *group, bool unified) {
    char folder[PATH_BYTES];
    snprintf(folder, sizeof folder, "%s%s", root, strcmp(group, "/") != 0 ? group : "");
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
        const long quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        const long period = quota > 0 ? read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified) : 0;
        if (period > 0 && (quota + period / 2) / period < cores)
            cores = (int)((quota + period / 2) / period);
    }
    return cores > 1 ? cores : 1;
}

int system_cores(void) {
    int cores = weir_host_cores();
    char groups[4096], *rest = NULL;
    read_text("/proc/self/cgroup", groups, sizeof groups);
    for (char *line = strtok_r(groups, "\n", &rest); line && cores > 1; line = strtok_r(NULL, "\n", &rest)) {
        const char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0)
            cores = within_quotas(cores, "/sys/fs/cgroup", group, true);
        else if (group && (strstr(line, ":cpu:") || strstr(line, ":cpu,") || strstr(line, ",cpu:")))
            cores = within_quotas(cores, "/sys/fs/cgroup/cpu", group, false);
    }
    return cores;
}

double system_delay(int thread) {
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/self/task/%d", thread);
    return (double)read_number(folder, "schedstat", 1) * 1e-9;
}

size_t system_stack_bytes(void) {
    struct rlimit limit;
    size_t bytes = getrlimit(RLIMIT_STACK, &limit) == 0 ? limit.rlim_cur : 0;
    pthread_attr_t attributes;
    if (gettid() != getpid() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return bytes < LARGEST_STACK ? bytes : LARGEST_STACK;
}

void *system_map(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
