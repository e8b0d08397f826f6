/* Finds the command that was asked for, and turns how it ended into an exit code. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/names.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/printing.h"
#include "cli/setup/debug_flags.h"
#include "model/keys.h"
#include "os/os.h"
#include "serve/mcp/bridge.h"
#include "tools/web/conversion.h"

static void prepare_process(void)
{
    struct rlimit files;

    cv_environment_init();
    cv_model_keys_withhold_known();
    /* If a standard stream were closed, the next file opened would take its place. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
    /* Each streaming task holds a socket, and the usual soft limit is 1024. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    cv_os_tune_heap();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int run_command(char **arguments, GError **error)
{
    const CvSubcommand *command = cv_subcommand_find(arguments[0]);

    if (command)
        return command->run(arguments, error);

    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvSubcommand *const *each = cv_covey.subcommands; *each; each++)
        g_ptr_array_add(names, (char *)(*each)->name);

    g_autofree char *hint = cv_names_hint(names, arguments[0]);

    cv_fail(error, "unknown command '%s'%s", arguments[0], hint);
    return CV_EXIT_FAILURE;
}

static int dispatch(char **arguments, GError **error)
{
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    static const char *const version_words[] = {"--version", "version", NULL};

    if (strcmp(arguments[0], "__complete") == 0)
        return cv_command_complete(arguments + 1);
    if (strcmp(arguments[0], "__man") == 0)
        cv_command_man();
    else if (g_strv_contains(help_words, arguments[0]))
        cv_help_print(stdout, &cv_covey, &cv_help_plain);
    else if (g_strv_contains(version_words, arguments[0]))
        puts("covey " CV_VERSION);
    else
        return run_command(arguments, error);
    return CV_EXIT_SUCCESS;
}

/* Print no message if the reader has closed the pipe, as `head` does. */
static int conclude(int exit_code, const GError *error)
{
    int write_error = cv_print_flush();

    cv_debug_flags_close_log();
    if (error)
        cv_print_error("%s", error->message);
    else if (write_error && write_error != EPIPE)
        cv_print_error("cannot write to standard output: %s", g_strerror(write_error));
    return error || write_error ? CV_EXIT_FAILURE : exit_code;
}

int main(int count, char **arguments)
{
    /* covey also starts itself as a helper, in these two roles. */
    if (cv_conversion_is_wanted(count, arguments))
        return cv_conversion_run(arguments);
    if (cv_mcp_bridge_is_wanted(count, arguments))
        return cv_mcp_bridge_run(arguments);
    prepare_process();
    if (count < 2) {
        cv_help_print(stderr, &cv_covey, &cv_help_plain);
        return CV_EXIT_FAILURE;
    }

    g_autoptr(GError) error = NULL;
    int exit_code = dispatch(arguments + 1, &error);

    return conclude(exit_code, error);
}
