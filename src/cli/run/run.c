/* covey run */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/run/detach.h"
#include "cli/run/detached.h"
#include "cli/run/each.h"
#include "cli/run/headless.h"
#include "cli/run/interactive.h"
#include "cli/run/messages.h"
#include "cli/run/run_setup.h"
#include "cli/run/standard_input.h"
#include "cli/setup/debug_flags.h"

static const char introduction[] =
    "Usage: covey run [FLAG]... [FILE] [MESSAGE]...\n"
    "\n"
    "Run a team. Each MESSAGE is one turn; '-', or no MESSAGE, reads standard input.\n"
    "With a MESSAGE, piped standard input is attached to it.\n"
    "With no FILE: covey.yaml, else docker-agent.yaml, else the built-in team.\n"
    "A file that covey finds by itself may need 'covey trust' first.\n"
    "The root's answer goes to standard output, and progress to standard error.\n";

static const char closing[] =
    "A RULE is TOOL or TOOL:ARGUMENT=PATTERN, such as 'shell:cmd=git log*' or\n"
    "'write_file:path=docs/*'. Flags that take a RULE, a MODEL or a FILE repeat, as\n"
    "does --flavor.\n"
    "\n"
    "Exit code: 0; 1 for an error in the command, the file or the root agent;\n"
    "3 for --fail-on-task-error or --each; 130 after Ctrl+C.\n";

static void print_welcome(const CvSetup *setup)
{
    g_autofree char *masked = cv_secrets_mask(setup->secrets, setup->root->config->welcome_message);
    g_autoptr(GString) text = g_string_new(NULL);

    cv_text_append_printable(text, masked, strlen(masked));
    if (text->len > 0)
        fprintf(stderr, "%s\n", text->str);
}

/* With no message, a --session that does not exist yet would have nothing to do. */
static GPtrArray *read_messages(const CvSetup *setup, const CvRunOptions *options,
                                const CvOpenSession *opened, CvMessageNeed need, GError **error)
{
    GPtrArray *commands = cv_messages_read(options, setup, need, error);

    if (commands && commands->len == 0 && options->flags.session &&
        !cv_archive_require(opened->id, error))
        g_clear_pointer(&commands, g_ptr_array_unref);
    return commands;
}

/* A resumed session whose root is not a model takes no message. `kind` names what began it. */
static GPtrArray *read_none(const CvRunOptions *options, const char *kind, GError **error)
{
    if (*options->messages) {
        cv_fail(error, "a session of %s has no root to take a message; leave it out", kind);
        return NULL;
    }
    return cv_messages_refuse_attachments(options->flags.attachments, error) ? g_ptr_array_new()
                                                                             : NULL;
}

/* Returns the owned array of the CvCommand that a run with no UI starts with. */
static GPtrArray *read_commands(const CvSetup *setup, const CvRunOptions *options,
                                const CvOpenSession *opened, CvEach *each, GError **error)
{
    bool was_of_each = cv_open_session_was_of_each(opened);

    if (was_of_each)
        cv_open_session_recall_each(opened, each);
    if (options->first_command) {
        GPtrArray *only = g_ptr_array_new_with_free_func(cv_command_free);

        g_ptr_array_add(only, cv_command_copy(*options->first_command));
        return only;
    }
    if (options->flags.each)
        return cv_each_read(options, setup, each, error);
    if (was_of_each || opened->is_served)
        return read_none(options, was_of_each ? "--each" : "'covey serve'", error);
    return read_messages(setup, options, opened,
                         options->flags.session ? CV_MESSAGES_OPTIONAL : CV_MESSAGES_REQUIRED,
                         error);
}

/* Returns which tasks may ask while a user is there to answer. */
static CvAsking asking_of(const CvRunOptions *options)
{
    return g_strcmp0(options->flags.background_approvals, "ask") == 0 ? CV_ASKING_ALL
                                                                      : CV_ASKING_ROOT;
}

static int run_headless(const CvSetup *setup, CvRunOptions *options, CvOpenSession *opened,
                        GError **error)
{
    g_auto(CvEach) each = {0};
    g_autoptr(GPtrArray) commands = read_commands(setup, options, opened, &each, error);

    if (!commands || !cv_open_session_complete(opened, options, setup, &each, error))
        return CV_EXIT_FAILURE;

    CvHeadlessOptions headless = {.session = cv_run_session_options(setup, options, opened),
                                  .commands = commands,
                                  .items = each.items,
                                  .print_mode = cv_run_print_mode(&options->flags),
                                  .fail_on_task_error = options->flags.fail_on_task_error};

    headless.session.each = each.messages;
    if (!options->flags.detach)
        return cv_headless_run(&headless);
    headless.session.asking = asking_of(options);
    return cv_detached_run(&headless.session, commands, options->flags.json);
}

static int run_interactive(const CvSetup *setup, CvRunOptions *options, CvOpenSession *opened,
                           const char *warnings, bool *wants_another, GError **error)
{
    g_autoptr(GPtrArray) commands =
        read_messages(setup, options, opened, CV_MESSAGES_OPTIONAL, error);

    if (!commands || !cv_open_session_complete(opened, options, setup, NULL, error))
        return CV_EXIT_FAILURE;

    g_autofree char *all_warnings = g_strconcat(warnings, opened->warning, NULL);
    CvInteractiveOptions interactive = {cv_run_session_options(setup, options, opened), commands,
                                        all_warnings};

    interactive.session.asking = asking_of(options);
    return cv_interactive_run(&interactive, wants_another);
}

static int run_team(CvRunOptions *options, bool *wants_another, GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_auto(CvSetup) setup = {0};
    g_auto(CvOpenSession) opened = {0};

    if (!cv_run_setup_begin(options, &opened, diagnostics, error) ||
        !cv_run_setup_finish(&setup, options, &opened, diagnostics, error))
        return CV_EXIT_FAILURE;
    if (options->flags.dry_run)
        return CV_EXIT_SUCCESS;

    g_autofree char *warnings = cv_diagnostics_format(diagnostics);

    /* A session of --each has no root to talk to. */
    if (cv_run_wants_ui(&options->flags) && !cv_open_session_was_of_each(&opened))
        return run_interactive(&setup, options, &opened, warnings, wants_another, error);
    print_welcome(&setup);
    return run_headless(&setup, options, &opened, error);
}

/* A new session has the same team and flags, but none of the first session's messages. */
static int run_sessions(CvRunOptions *options, GError **error)
{
    if ((options->flags.detach || cv_run_wants_ui(&options->flags)) && !cv_detach_prepare(error))
        return CV_EXIT_FAILURE;
    if (!cv_debug_flags_apply(&options->flags, error))
        return CV_EXIT_FAILURE;

    bool wants_another = false;
    int exit_code = run_team(options, &wants_another, error);

    while (wants_another) {
        wants_another = false;
        options->messages += g_strv_length(options->messages);
        g_clear_pointer(&options->flags.session, g_free);
        g_clear_pointer(&options->flags.attachments, g_strfreev);
        exit_code = run_team(options, &wants_another, error);
    }
    return exit_code;
}

static int parse_and_run(CvRunOptions *options, char **arguments, GError **error)
{
    int exit_code = CV_EXIT_SUCCESS;

    if (cv_run_options_parse(options, &cv_subcommand_run, true, arguments, error))
        exit_code = run_sessions(options, error);
    if (*error)
        cv_run_print_problem(&options->flags, true, (*error)->message);
    /* This error is not printed as an event, since session_finished must be the last event. */
    if (exit_code == CV_EXIT_SUCCESS && !*error && cv_standard_input_came_late()) {
        cv_fail(error, "standard input came after the run had begun without it; to wait for it, "
                       "give --attach -");
        return CV_EXIT_FAILURE;
    }
    return exit_code;
}

static int run_command(char **arguments, GError **error)
{
    g_auto(CvRunOptions) options = {0};

    return parse_and_run(&options, arguments, error);
}

int cv_resume_here(const char *session_id, GError **error)
{
    const char *arguments[] = {"run", "--session", session_id, NULL};

    return run_command((char **)arguments, error);
}

int cv_resume_detached(const char *session_id, CvCommand first, bool prints_json, GError **error)
{
    const char *arguments[] = {"run", "--detach", "--session", session_id, NULL};
    g_auto(CvRunOptions) options = {.flags.json = prints_json, .first_command = &first};

    return parse_and_run(&options, (char **)arguments, error);
}

const CvSubcommand cv_subcommand_run = {.name = "run",
                                        .bit = CV_IN_RUN,
                                        .run = run_command,
                                        .summary = "Run a team",
                                        .introduction = introduction,
                                        .closing = closing,
                                        .takes_file = true};
