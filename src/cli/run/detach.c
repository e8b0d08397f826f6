#include "cli/run/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/printing.h"
#include "os/os.h"

static pid_t foreground_id;

/* The signal is blocked, so it acts only when this unblocks it. */
static void take_default_action(int number)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* The shell sees only the parent, which therefore stops and ends as the child does. */
static void follow_child(pid_t child)
{
    int status = 0;

    if (waitpid(child, &status, WNOHANG | WUNTRACED) != child)
        return;
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    /* The child has left any core dump, and the parent's would replace it. */
    cv_os_allow_core_dump(WIFSTOPPED(status));
    take_default_action(WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
    if (WIFSIGNALED(status))
        _exit(CV_EXIT_SIGNAL_BASE + WTERMSIG(status));
}

/* Signals from the child or from a terminal's keys have reached the child already, so they are not
 * passed on. A hang-up may not have reached it. */
G_GNUC_NORETURN static void forward_signals(pid_t child, const sigset_t *signals)
{
    cv_environment_erase_initial();
    for (;;) {
        siginfo_t facts = {0};
        int number = sigwaitinfo(signals, &facts);

        if (number == SIGUSR1 && facts.si_pid == child)
            _exit(CV_EXIT_SUCCESS);
        if (number == SIGCHLD)
            follow_child(child);
        else if (number > 0 && facts.si_pid != child &&
                 (!cv_os_is_from_kernel(&facts) || number == SIGHUP))
            kill(child, number);
    }
}

bool cv_detach_prepare(GError **error)
{
    sigset_t signals;
    sigset_t earlier;

    foreground_id = getpid();
    sigfillset(&signals);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &earlier);

    pid_t child = fork();

    if (child > 0)
        forward_signals(child, &signals);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    if (child < 0)
        return cv_fail(error, "cannot start a process: %s", g_strerror(errno));
    cv_os_die_with_parent(true);
    return true;
}

static bool is_file(int descriptor)
{
    struct stat facts;

    return fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
}

void cv_detach_complete(const char *session_id)
{
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

    fprintf(stderr, "The session goes on in the background. To see it: covey attach %s\n",
            session_id);
    cv_print_flush();
    dup2(nowhere, STDIN_FILENO);
    dup2(nowhere, STDOUT_FILENO);
    /* Close a pipe or a terminal, since its reader waits for that. Keep a file open, since it is
     * the only place left for an error that cannot be stored. */
    if (!is_file(STDERR_FILENO))
        dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    setsid();
    cv_os_die_with_parent(false);
    if (getppid() == foreground_id)
        kill(foreground_id, SIGUSR1);
}
