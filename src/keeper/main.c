/* Runs one program and makes sure that nothing it started outlives it, or covey.
 *
 * As a subreaper the keeper inherits every orphan below it, so neither setsid nor a double fork
 * leaves its tree. It has no children exactly when it has no descendants. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "keeper/descendants.h"
#include "keeper/protocol.h"

enum {
    KILL_ROUND_MS = 20,
    KILL_ROUNDS = 250,
};

typedef struct {
    pid_t program; /* 0 once it has been reaped */
    int signals;
    bool told_to_stop;
    CvKeeperReport report;
} Keeper;

static long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void send_report(Keeper *keeper, CvKeeperStage stage)
{
    keeper->report.stage = stage;
    send(CV_KEEPER_SOCKET, &keeper->report, sizeof keeper->report, MSG_NOSIGNAL);
}

/* Blocks every signal, so that only SIGKILL ends the keeper before its work is done. */
static int watch_signals(void)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Returns an errno. The program leads its own group, so that `kill 0` in a script stays there. */
static int start_program(Keeper *keeper, char **arguments)
{
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    int error = posix_spawnp(&keeper->program, arguments[0], NULL, &attributes, arguments, environ);

    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Collects the children that have ended. Returns whether any is left. */
static bool reap(Keeper *keeper)
{
    for (;;) {
        int status = 0;
        pid_t ended = waitpid(-1, &status, WNOHANG);

        if (ended <= 0)
            return ended == 0;
        if (ended == keeper->program) {
            keeper->report.wait_status = status;
            keeper->program = 0;
        }
    }
}

/* Sleeps until a signal, the end of covey's socket or the timeout. */
static void wait_for_event(Keeper *keeper, int timeout_ms)
{
    struct pollfd watched[] = {
        {.fd = keeper->signals, .events = POLLIN},
        {.fd = keeper->told_to_stop ? -1 : CV_KEEPER_SOCKET, .events = POLLIN},
    };
    struct signalfd_siginfo signal;

    poll(watched, 2, timeout_ms);
    keeper->told_to_stop |= watched[1].revents != 0;
    while (read(keeper->signals, &signal, sizeof signal) > 0)
        keeper->told_to_stop |= signal.ssi_signo == SIGTERM;
}

static void end_descendants(Keeper *keeper)
{
    long deadline_ms = now_ms() + CV_KEEPER_GRACE_MS;
    int signalled = cv_descendants_signal(SIGTERM);

    keeper->report.leftovers = keeper->program ? 0 : signalled;
    cv_descendants_signal(SIGCONT); /* a suspended process cannot act on SIGTERM */
    for (long left_ms = CV_KEEPER_GRACE_MS; left_ms > 0; left_ms = deadline_ms - now_ms()) {
        if (!reap(keeper))
            return;
        wait_for_event(keeper, (int)left_ms);
    }
    /* This is bounded: another user's process, or one stuck in the kernel, may never exit. */
    for (int round = 0; round < KILL_ROUNDS && reap(keeper); round++) {
        cv_descendants_signal(SIGKILL);
        wait_for_event(keeper, KILL_ROUND_MS);
    }
    if (reap(keeper))
        keeper->report.survivors = cv_descendants_signal(SIGKILL);
}

static CvKeeperStage keep(Keeper *keeper, const char *directory, char **arguments)
{
    if (chdir(directory) != 0) {
        keeper->report.error = errno;
        return CV_KEEPER_NO_DIRECTORY;
    }
    keeper->report.error = start_program(keeper, arguments);
    if (keeper->report.error != 0)
        return CV_KEEPER_NO_PROGRAM;
    keeper->report.group = keeper->program;
    send_report(keeper, CV_KEEPER_STARTED);

    while (reap(keeper) && keeper->program && !keeper->told_to_stop)
        wait_for_event(keeper, -1);
    if (reap(keeper))
        end_descendants(keeper);
    return CV_KEEPER_ENDED;
}

int main(int count, char **arguments)
{
    if (count < 3 || fcntl(CV_KEEPER_SOCKET, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("covey-keeper is a helper that covey starts by itself\n", stderr);
        return 2;
    }

    fcntl(CV_KEEPER_LOCK, F_SETFD, FD_CLOEXEC);

    Keeper keeper = {.signals = watch_signals()};

    if (keeper.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        perror("covey-keeper");
        return 1;
    }
    /* Under this name `pkill -9 covey` spares the keeper, which then cleans up. */
    prctl(PR_SET_NAME, "cv-keeper");
    send_report(&keeper, keep(&keeper, arguments[1], arguments + 2));
    return 0;
}
