/* A library for LD_PRELOAD that brings about a fault at one change of a folder, in covey or in any
 * program below it. faults.py sets it up, through a file that all those processes map. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KILL_COVEY = 1,
    KILL_BOTH, /* covey, and the program that makes the change */
    NO_SPACE,  /* that change fails */
    NO_SPACE_FROM_NOW,
};

typedef struct {
    atomic_int changes; /* that have been counted */
    int goal;
    int fault; /* or 0 */
    int covey; /* if it is 0, the next process to start is covey */
    char filter[256];
} Control;

static Control *control;

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("FAULT_CONTROL");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

    if (file < 0)
        return;
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (control == MAP_FAILED)
        abort();
    if (control->covey == 0)
        control->covey = getpid();
}

static bool fails(const char *path)
{
    if (!control || !control->fault || !strstr(path, control->filter))
        return false;

    int number = ++control->changes;

    if (number < control->goal || (number > control->goal && control->fault != NO_SPACE_FROM_NOW))
        return false;
    if (control->fault >= NO_SPACE) {
        errno = ENOSPC;
        return true;
    }
    kill(control->covey, SIGKILL);
    if (control->fault == KILL_BOTH)
        kill(getpid(), SIGKILL);
    return false;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int rename(const char *from, const char *to)
{
    return fails(to) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int link(const char *from, const char *to)
{
    return fails(to) ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* GLib tries a second time, which must fail too. */
int mkdir(const char *path, mode_t mode)
{
    /* The usual model would call into ASan, which makes a folder before it is ready for that. */
    static _Thread_local bool has_just_failed __attribute__((tls_model("initial-exec")));

    if (has_just_failed || (access(path, F_OK) != 0 && fails(path))) {
        has_just_failed = !has_just_failed;
        errno = ENOSPC;
        return -1;
    }
    return mkdirat(AT_FDCWD, path, mode);
}

/* A removal needs no space. */
int unlink(const char *path)
{
    if (control && control->fault < NO_SPACE)
        fails(path);
    return unlinkat(AT_FDCWD, path, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
