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
#include "cli/printing.h"
#include "model/keys.h"
#include "os/os.h"
#include "serve/mcp/bridge.h"
#include "tools/web/conversion.h"

static const struct {
    const char *name;
    int (*run)(char **arguments, GError **error);
    const char *summary;
} commands[] = {
    {"run", cv_command_run, "Run a team"},
    {"attach", cv_command_attach, "Open the terminal UI on a session"},
    {"tasks", cv_command_tasks, "List, view, wait for, stop, message or merge a session's tasks"},
    {"sessions", cv_command_sessions, "List, export or delete stored sessions"},
    {"init", cv_command_init, "Write a small team for the key or coding CLI that you have"},
    {"serve", cv_command_serve, "Offer a team to an MCP host: covey serve mcp FILE"},
    {"worker", cv_command_worker, "Run the background tasks of sessions on other machines"},
    {"check", cv_command_check, "Report the mistakes in a team file"},
    {"trust", cv_command_trust, "Let the team file in this folder run without being named"},
    {"schema", cv_command_schema, "Print a JSON Schema of team files, for editors"},
    {"doctor", cv_command_doctor, "Say which keys, coding CLIs and MCP servers are ready"},
};

static void print_usage(FILE *stream)
{
    fputs("covey runs a team of AI agents from one YAML file, many of them in the background.\n\n"
          "Usage: covey COMMAND [ARGUMENT]...\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\nFlags:\n"
          "  --help      Show this help; 'covey COMMAND --help' shows a command's\n"
          "  --version   Show the version\n\n"
          "Example: covey run --exec team.yaml \"Compare three queue libraries\"\n",
          stream);
}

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
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(arguments, error);
        g_ptr_array_add(names, (char *)commands[i].name);
    }

    g_autofree char *hint = cv_names_hint(names, arguments[0]);

    cv_fail(error, "unknown command '%s'%s", arguments[0], hint);
    return CV_EXIT_FAILURE;
}

static int dispatch(char **arguments, GError **error)
{
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    static const char *const version_words[] = {"--version", "version", NULL};

    if (strcmp(arguments[0], "__complete") == 0)
        return cv_command_complete(arguments, error);
    if (strcmp(arguments[0], "__man") == 0)
        return cv_command_man(arguments, error);
    if (g_strv_contains(help_words, arguments[0]))
        print_usage(stdout);
    else if (g_strv_contains(version_words, arguments[0]))
        puts("covey " CV_VERSION);
    else
        return run_command(arguments, error);
    return CV_EXIT_SUCCESS;
}

/* A reader that has left, as `head` does, is no cause for a message. */
static int conclude(int exit_code, const GError *error)
{
    int write_error = cv_print_flush();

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
        print_usage(stderr);
        return CV_EXIT_FAILURE;
    }

    g_autoptr(GError) error = NULL;
    int exit_code = dispatch(arguments + 1, &error);

    return conclude(exit_code, error);
}
