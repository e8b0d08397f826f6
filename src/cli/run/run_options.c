#include "cli/run/run_options.h"

#include <string.h>

#include "base/error.h"
#include "config/team_source.h"
#include "remote/protocol.h"
#include "store/archive.h"
#include "store/session_lookup.h"

/* A lone word counts as a file, so that a misspelt name is an error and not a paid request. A
 * stored session has its file already. */
static bool reads_as_message(const char *operand, const char *session)
{
    if (g_regex_match_simple("\\.(ya?ml|hcl)\\z", operand, G_REGEX_RAW, 0))
        return false;

    g_autofree char *id = session && session[0] != '-'
                              ? cv_session_lookup(session, NULL, CV_LOOKUP_TO_RUN, NULL)
                              : NULL;

    if (session && (!id || cv_archive_has(id)))
        return true;
    return g_regex_match_simple("[ \\t\\n]|^-$|^/[\\w-]+$", operand, G_REGEX_RAW, 0);
}

/* A folder may hold a file called "default" or "What is this?", which the user never meant. */
static void split_operands(CvRunOptions *options, bool takes_messages)
{
    const char *first = options->flags.operands[0];
    bool may_be_message =
        first && takes_messages && reads_as_message(first, options->flags.session);
    bool names_team = first && (!may_be_message || g_file_test(first, G_FILE_TEST_EXISTS));
    bool is_plain_path = first && (g_str_has_prefix(first, "./") || g_path_is_absolute(first));

    options->is_team_found =
        !names_team || (may_be_message && !is_plain_path) || strcmp(first, "default") == 0;
    options->names_team = names_team;
    options->messages = names_team ? options->flags.operands + 1 : options->flags.operands;
    if (!names_team)
        options->path = cv_team_source_find();
    else if (strcmp(first, "default") != 0 || g_file_test(first, G_FILE_TEST_IS_REGULAR))
        options->path = first;
}

/* A word with nothing after it may as well have been meant as a message. */
static bool check_lone_word(const CvRunOptions *options, GError **error)
{
    const char *word = options->path;

    if (!options->names_team || !word || *options->messages || strpbrk(word, "./") ||
        g_file_test(word, G_FILE_TEST_EXISTS))
        return true;

    const char *team = cv_team_source_find();

    return cv_fail(error,
                   "there is no team file '%s'; to send one word as a message, put the team "
                   "before it: covey run %s WORD",
                   word, team ? team : "default");
}

bool cv_run_options_check_values(CvRunOptions *options, GError **error)
{
    CvFlags *flags = &options->flags;
    const char *approvals = flags->background_approvals;

    if (flags->lease_ms && (flags->lease_ms < CV_MIN_LEASE_MS || flags->lease_ms > CV_MAX_LEASE_MS))
        return cv_fail(error, "--lease must be from 1s to 1h");
    if (approvals && strcmp(approvals, "ask") != 0 && strcmp(approvals, "deny") != 0)
        return cv_fail(error, "--background-approvals must be deny or ask, not '%s'", approvals);
    if (!flags->queue || options->address)
        return true;
    /* Remove the credentials from the flag, since the session stores its value. */
    options->address = cv_queue_address_parse(flags->queue, error);
    g_free(flags->queue);
    flags->queue = options->address ? g_strdup(options->address->url) : NULL;
    return options->address != NULL;
}

bool cv_run_options_parse(CvRunOptions *options, const CvSubcommand *command, bool takes_messages,
                          char **arguments, GError **error)
{
    CvFlags *flags = &options->flags;

    if (!cv_flags_parse(flags, command, arguments, error))
        return false;
    split_operands(options, takes_messages);
    if (flags->retry_failed && !flags->session)
        return cv_fail(error, "--retry-failed needs --session, such as --session -1");
    if (flags->detach && (flags->last || flags->fail_on_task_error))
        return cv_fail(error, "--detach does not wait for the outcome; 'covey tasks wait' does");
    if (flags->yolo && !flags->safety)
        flags->safety = g_strdup("autonomous");
    return (!takes_messages || check_lone_word(options, error)) &&
           cv_run_options_check_values(options, error);
}

void cv_run_options_clear(CvRunOptions *options)
{
    cv_flags_clear(&options->flags);
    cv_queue_address_free(options->address);
}
