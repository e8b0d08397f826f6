/* covey run, and covey serve */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/run/detach.h"
#include "cli/run/detached.h"
#include "cli/run/each.h"
#include "cli/run/headless.h"
#include "cli/run/interactive.h"
#include "cli/run/messages.h"
#include "cli/run/open_session.h"
#include "cli/run/serving.h"
#include "cli/run/standard_input.h"
#include "cli/setup/setup.h"
#include "cli/setup/trust.h"
#include "serve/mcp/tool_socket.h"
#include "view/event_json.h"

static CvPrintMode print_mode(const CvRunOptions *options)
{
    if (options->last)
        return options->json ? CV_PRINT_LAST_JSON : CV_PRINT_LAST;
    return options->json ? CV_PRINT_EVENTS : CV_PRINT_MESSAGES;
}

/* With --json, a problem that comes before the session is an event too. */
static void print_as_event(const CvRunOptions *options, bool is_error, const char *message)
{
    g_autoptr(GString) line = g_string_new(NULL);

    if (print_mode(options) != CV_PRINT_EVENTS)
        return;
    cv_startup_problem_append_json(line, is_error, message);
    fputs(line->str, stdout);
    cv_print_flush();
}

static bool wants_ui(const CvRunOptions *options)
{
    return isatty(STDOUT_FILENO) && !options->exec && !options->json && !options->last &&
           !options->each && !options->detach;
}

/* Prints what is wrong, adds it to `warnings`, and returns whether the team can run. Sets `error`
 * only if the file is not trusted. */
static bool set_up(CvSetup *setup, CvRunOptions *options, const CvOpenSession *opened,
                   GString *warnings, GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    CvSetupOptions wanted = {
        .path = options->path,
        .agent = options->agent,
        .directory = options->directory,
        .safety = options->safety,
        .flavors = options->flavors,
        .prompt_files = options->prompt_files,
        .models = options->models,
        .allow = options->allow,
        .deny = options->deny,
        .env_files = options->env_files,
        .needs_every_agent = opened->is_served && !options->agent,
        .limits = options->limits,
    };

    cv_setup_read_env_files(options->env_files, diagnostics);
    if (options->address)
        cv_queue_address_take_environment(options->address);
    if (options->is_serving)
        options->token = cv_serving_take_token();
    cv_setup_load(setup, &wanted, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) == 0 &&
        cv_open_session_may_need_trust(opened, options, setup->team) &&
        !cv_trust_require(options->path, wants_ui(options), error))
        return false;
    if (cv_diagnostics_error_count(diagnostics) == 0)
        cv_setup_prepare(setup, diagnostics);

    g_autofree char *report = cv_diagnostics_format(diagnostics);
    bool has_errors = cv_diagnostics_error_count(diagnostics) > 0;

    fputs(report, stderr);
    g_string_append(warnings, report);
    if (*report)
        print_as_event(options, has_errors, g_strchomp(report));
    return !has_errors;
}

static void print_welcome(const CvSetup *setup)
{
    g_autofree char *masked = cv_secrets_mask(setup->secrets, setup->root->config->welcome_message);
    g_autoptr(GString) text = g_string_new(NULL);

    cv_text_append_printable(text, masked, strlen(masked));
    if (text->len > 0)
        fprintf(stderr, "%s\n", text->str);
}

/* The user must be able to see which team a command with no FILE ran. */
static void print_choice_of_team(const CvRunOptions *options)
{
    const char *team = options->path ? options->path : "the built-in team";
    g_autofree char *name = cv_text_one_line(team, G_MAXINT);

    if (options->messages == options->operands)
        fprintf(stderr, "covey: running %s\n", name);
}

static CvSessionOptions session_options(const CvSetup *setup, const CvRunOptions *options,
                                        const CvOpenSession *opened)
{
    return (CvSessionOptions){.roster = setup->roster,
                              .root = setup->root,
                              .policy = setup->policy,
                              .budget = setup->limits,
                              .is_served = opened->is_served,
                              .stored = opened->stored,
                              .opening = opened->details,
                              .retries_failed = options->retry_failed,
                              .secrets = setup->secrets,
                              .directory = setup->directory,
                              .tool_socket_type = &cv_mcp_tool_socket_type,
                              .dispatch = cv_dispatcher_handle(setup->dispatcher),
                              .limits = options->capacity.limits};
}

/* With no message, a --session that does not exist yet would have nothing to do. */
static GPtrArray *read_messages(const CvSetup *setup, const CvRunOptions *options,
                                const CvOpenSession *opened, CvMessageNeed need, GError **error)
{
    GPtrArray *commands = cv_messages_read(options, setup, need, error);

    if (commands && commands->len == 0 && options->session &&
        !cv_archive_require(opened->id, error))
        g_clear_pointer(&commands, g_ptr_array_unref);
    return commands;
}

/* For a resumed session whose root is no model. `kind` is what began it. */
static GPtrArray *read_none(const CvRunOptions *options, const char *kind, GError **error)
{
    if (*options->messages) {
        cv_fail(error, "a session of %s has no root to take a message; leave it out", kind);
        return NULL;
    }
    return cv_messages_refuse_attachments(options->attachments, error) ? g_ptr_array_new() : NULL;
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
    if (options->each)
        return cv_each_read(options, setup, each, error);
    if (was_of_each || opened->is_served)
        return read_none(options, was_of_each ? "--each" : "'covey serve'", error);
    return read_messages(setup, options, opened,
                         options->session ? CV_MESSAGES_OPTIONAL : CV_MESSAGES_REQUIRED, error);
}

/* Who may ask while a user is there to answer. */
static CvAsking asking_of(const CvRunOptions *options)
{
    return options->asks_for_tasks ? CV_ASKING_ALL : CV_ASKING_ROOT;
}

static int run_headless(const CvSetup *setup, CvRunOptions *options, CvOpenSession *opened,
                        GError **error)
{
    g_auto(CvEach) each = {0};
    g_autoptr(GPtrArray) commands = read_commands(setup, options, opened, &each, error);

    if (!commands || !cv_open_session_complete(opened, options, setup, &each, error))
        return CV_EXIT_FAILURE;

    CvHeadlessOptions headless = {.session = session_options(setup, options, opened),
                                  .commands = commands,
                                  .items = each.items,
                                  .print_mode = print_mode(options),
                                  .fail_on_task_error = options->fail_on_task_error};

    headless.session.each = each.messages;
    if (!options->detach)
        return cv_headless_run(&headless);
    headless.session.asking = asking_of(options);
    return cv_detached_run(&headless.session, commands, options->json);
}

static int run_interactive(const CvSetup *setup, CvRunOptions *options, CvOpenSession *opened,
                           const char *warnings, bool *wants_another, GError **error)
{
    g_autoptr(GPtrArray) commands =
        read_messages(setup, options, opened, CV_MESSAGES_OPTIONAL, error);

    if (!commands || !cv_open_session_complete(opened, options, setup, NULL, error))
        return CV_EXIT_FAILURE;

    g_autofree char *all_warnings = g_strconcat(warnings, opened->warning, NULL);
    CvInteractiveOptions interactive = {session_options(setup, options, opened), commands,
                                        all_warnings};

    interactive.session.asking = asking_of(options);
    return cv_interactive_run(&interactive, wants_another);
}

static int run_served(const CvSetup *setup, CvRunOptions *options, CvOpenSession *opened,
                      GError **error)
{
    if (!cv_open_session_complete(opened, options, setup, NULL, error))
        return CV_EXIT_FAILURE;

    CvSessionOptions session = session_options(setup, options, opened);

    return cv_serving_run(&session, options, setup, error);
}

static bool join_queue(CvSetup *setup, const CvRunOptions *options, GError **error)
{
    if (!options->address)
        return !options->lease_text || cv_fail(error, "--lease needs --queue");
    cv_queue_address_add_secrets(options->address, setup->secrets);
    setup->dispatcher = cv_dispatcher_connect(options->address, options->lease_ms, error);
    return setup->dispatcher != NULL;
}

static int run_team(CvRunOptions *options, bool *wants_another, GError **error)
{
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_auto(CvSetup) setup = {0};
    g_auto(CvOpenSession) opened = {0};

    if (!cv_open_session_recall(&opened, options, error))
        return CV_EXIT_FAILURE;
    print_choice_of_team(options);
    if (!set_up(&setup, options, &opened, warnings, error))
        return CV_EXIT_FAILURE;
    if (options->dry_run)
        return CV_EXIT_SUCCESS;
    if (!join_queue(&setup, options, error))
        return CV_EXIT_FAILURE;
    if (options->is_serving)
        return run_served(&setup, options, &opened, error);
    /* A session of --each has no root to talk to. */
    if (wants_ui(options) && !cv_open_session_was_of_each(&opened))
        return run_interactive(&setup, options, &opened, warnings->str, wants_another, error);
    print_welcome(&setup);
    return run_headless(&setup, options, &opened, error);
}

/* A new session has the same team and flags, but none of the first one's messages. */
static int run_sessions(CvRunOptions *options, GError **error)
{
    if ((options->detach || wants_ui(options)) && !cv_detach_prepare(error))
        return CV_EXIT_FAILURE;
    if (!cv_debug_flags_apply(&options->debug, error))
        return CV_EXIT_FAILURE;

    bool wants_another = false;
    int exit_code = run_team(options, &wants_another, error);

    while (wants_another) {
        wants_another = false;
        options->messages += g_strv_length(options->messages);
        g_clear_pointer(&options->session, g_free);
        g_clear_pointer(&options->attachments, g_strfreev);
        exit_code = run_team(options, &wants_another, error);
    }
    return exit_code;
}

static int parse_and_run(CvRunOptions *options, char **arguments, GError **error)
{
    int exit_code = CV_EXIT_SUCCESS;

    if (cv_run_options_parse(options, arguments, error))
        exit_code = run_sessions(options, error);
    if (*error)
        print_as_event(options, true, (*error)->message);
    /* It is no event, since session_finished must be the last. */
    if (exit_code == CV_EXIT_SUCCESS && !*error && cv_standard_input_came_late()) {
        cv_fail(error, "standard input came after the run had begun without it; to wait for it, "
                       "give --attach -");
        return CV_EXIT_FAILURE;
    }
    return exit_code;
}

int cv_command_run(char **arguments, GError **error)
{
    g_auto(CvRunOptions) options = {0};

    return parse_and_run(&options, arguments, error);
}

int cv_command_serve(char **arguments, GError **error)
{
    g_auto(CvRunOptions) options = {.is_serving = true};
    bool names_protocol = g_strcmp0(arguments[1], "mcp") == 0;
    bool wants_another = false;

    /* The parser skips the first word, and names it in messages. */
    if (names_protocol)
        *++arguments = (char *)"serve mcp";
    if (!cv_run_options_parse(&options, arguments, error) && !*error)
        return CV_EXIT_SUCCESS;
    if (!names_protocol) {
        g_clear_error(error);
        cv_fail(error, "covey serves only MCP: covey serve mcp FILE");
    }
    if (*error || !cv_debug_flags_apply(&options.debug, error))
        return CV_EXIT_FAILURE;
    return run_team(&options, &wants_another, error);
}

int cv_resume_here(const char *session_id, GError **error)
{
    const char *arguments[] = {"run", "--session", session_id, NULL};

    return cv_command_run((char **)arguments, error);
}

int cv_resume_detached(const char *session_id, CvCommand first, bool prints_json, GError **error)
{
    const char *arguments[] = {"run", "--detach", "--session", session_id, NULL};
    g_auto(CvRunOptions) options = {.json = prints_json, .first_command = &first};

    return parse_and_run(&options, (char **)arguments, error);
}
