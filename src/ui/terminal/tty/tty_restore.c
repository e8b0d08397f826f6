#include "ui/terminal/tty/tty_restore.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL,  SIGQUIT, SIGSEGV,
                                    SIGSYS,  SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

static struct {
    int descriptor;
    const struct termios *modes;
    const char *reset_sequence;
    struct sigaction earlier_actions[G_N_ELEMENTS(fatal_signals)];
    stack_t earlier_stack;
    char stack[64 * 1024]; /* the normal stack may be what has overflowed */
} saved;

static void restore_actions(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &saved.earlier_actions[i], NULL);
}

static void on_fatal_signal(int number)
{
    ssize_t written G_GNUC_UNUSED =
        write(saved.descriptor, saved.reset_sequence, strlen(saved.reset_sequence));

    tcsetattr(saved.descriptor, TCSANOW, saved.modes);
    restore_actions();
    raise(number);
}

void cv_tty_restore_arm(int descriptor, const struct termios *modes, const char *reset_sequence)
{
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};

    saved.descriptor = descriptor;
    saved.modes = modes;
    saved.reset_sequence = reset_sequence;
    sigaltstack(&(stack_t){.ss_sp = saved.stack, .ss_size = sizeof saved.stack},
                &saved.earlier_stack);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &saved.earlier_actions[i]);
        if (saved.earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

void cv_tty_restore_disarm(void)
{
    restore_actions();
    sigaltstack(&saved.earlier_stack, NULL);
}
