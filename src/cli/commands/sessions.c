/* covey sessions */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/setup/stored_session.h"
#include "git/unmerged.h"
#include "store/archive.h"
#include "ui/print/session_report.h"
#include "ui/print/unmerged_list.h"
#include "view/session_json.h"

static const char introduction[] =
    "Usage: covey sessions [list] [--json]\n"
    "       covey sessions export [SESSION] [--json]\n"
    "       covey sessions delete SESSION...\n"
    "\n"
    "List the stored sessions, print one as Markdown, or delete some.\n"
    "A SESSION is an ID or its start; or -1 for this project's newest, -2 for the one\n"
    "before, and so on.\n";

static const char closing[] = "To resume one: covey run --session SESSION\n";

/* A session that cannot be read must not hide the others. */
static int list_sessions(bool prints_json)
{
    g_autoptr(GPtrArray) ids = cv_archive_list();
    g_autoptr(CvGrid) grid = cv_session_grid_new();
    g_autoptr(GString) table = g_string_new(NULL);
    int exit_code = CV_EXIT_SUCCESS;

    for (guint i = 0; i < ids->len; i++) {
        g_auto(CvSessionState) state = {0};
        g_autoptr(GError) error = NULL;

        cv_session_state_init(&state, ids->pdata[i]);
        if (!cv_stored_session_read(&state, NULL, &error)) {
            cv_print_flush();
            cv_print_error("%s", error->message);
            exit_code = CV_EXIT_FAILURE;
        } else if (prints_json) {
            cv_print_json(cv_session_json_summary(&state));
        } else {
            cv_session_grid_add(grid, &state);
        }
    }
    cv_grid_append(table, grid, cv_look_of(STDOUT_FILENO));
    if (!prints_json)
        fputs(ids->len > 0 ? table->str : "No session is stored yet.\n", stdout);
    return exit_code;
}

static void export_session(const char *name, bool prints_json, GError **error)
{
    g_autofree char *id = cv_stored_session_resolve(name, CV_LOOKUP_TO_SEE, error);
    g_auto(CvSessionState) state = {0};
    g_autoptr(CvExport) export = cv_export_new(&state, prints_json);

    cv_session_state_init(&state, id);
    if (id && cv_stored_session_read(&state, export, error))
        cv_export_write(export, stdout);
}

/* Once the session is gone, nothing else would lead the user to its worktrees. */
static void mention_worktrees(const CvSessionState *state)
{
    g_autofree char *unmerged = cv_unmerged_list_format(&state->table, cv_worktrees_sift_unmerged);
    const char *branch = NULL;
    json_t *worktree = NULL;

    cv_print_flush();
    fputs(unmerged, stderr);
    json_object_foreach (state->table.worktrees, branch, worktree) {
        const char *path = cv_json_get_text(worktree, "path");
        g_autofree char *shown = path ? cv_text_one_line(path, G_MAXINT) : NULL;

        if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
            fprintf(stderr, "covey: a worktree stays in %s\n", shown);
    }
}

static void delete_session(const char *id, bool prints_json, GError **error)
{
    g_auto(CvSessionState) state = {0};

    cv_session_state_init(&state, id);
    cv_stored_session_read(&state, NULL, NULL); /* A damaged session can be deleted too. */
    cv_stored_session_mention_directory(id);
    if (!cv_archive_delete(id, error))
        return;
    if (prints_json)
        cv_print_json(json_pack("{so sb}", "session_id", cv_json_text(id), "deleted", true));
    else
        printf("Deleted %s\n", id);
    mention_worktrees(&state);
}

/* Resolve all names first, since deleting a session changes what -2 stands for. */
static void delete_sessions(char **names, bool prints_json, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);

    for (; *names && !*error; names++)
        g_ptr_array_add(ids, cv_stored_session_resolve(*names, CV_LOOKUP_TO_DELETE, error));
    for (guint i = 0; i < ids->len && !*error; i++)
        delete_session(ids->pdata[i], prints_json, error);
}

static int run_verb(char **operands, bool prints_json, GError **error)
{
    const char *verb = operands[0] ? operands[0] : "list";
    guint count = g_strv_length(operands);

    if (strcmp(verb, "list") == 0 && count <= 1)
        return list_sessions(prints_json);
    if (strcmp(verb, "export") == 0 && count <= 2)
        export_session(operands[1], prints_json, error);
    else if (strcmp(verb, "delete") == 0 && count >= 2)
        delete_sessions(operands + 1, prints_json, error);
    else
        cv_fail(error, "use covey sessions list, export [SESSION] or delete SESSION...");
    return CV_EXIT_SUCCESS;
}

static int sessions_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_sessions, arguments, error))
        return CV_EXIT_SUCCESS;
    return run_verb(flags.operands, flags.json, error);
}

const CvSubcommand cv_subcommand_sessions = {.name = "sessions",
                                             .bit = CV_IN_SESSIONS,
                                             .run = sessions_command,
                                             .summary = "List, export or delete stored sessions",
                                             .introduction = introduction,
                                             .closing = closing,
                                             .verbs = "list|export|delete",
                                             .takes_offsets = true};
