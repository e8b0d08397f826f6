/* covey tasks */
#include <string.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/printing.h"
#include "cli/stored.h"
#include "cli/task_verbs.h"

static const char introduction[] =
    "Usage: covey tasks [list]\n"
    "       covey tasks view TASK [--follow]\n"
    "       covey tasks wait [TASK]...\n"
    "       covey tasks stop TASK... | --all\n"
    "       covey tasks message TASK MESSAGE\n"
    "       covey tasks merge TASK\n"
    "\n"
    "See and steer the tasks of a session, whether or not it is running.\n"
    "A TASK is its number in the list, its ID, or 'root'.\n";

static const char closing[] =
    "Exit code: 0; 1 for an error; 3 if a task that was waited for did not complete.\n";

static const struct {
    const char *name;
    int (*run)(const CvTasksRequest *request, GError **error);
    guint least;
    guint most;
    const char *usage;
} verbs[] = {
    {"list", cv_tasks_list, 0, 0, ""},
    {"view", cv_tasks_view, 1, 1, " TASK"},
    {"wait", cv_tasks_wait, 0, G_MAXUINT, ""},
    {"stop", cv_tasks_stop, 1, G_MAXUINT, " TASK..., or --all alone"},
    {"message", cv_tasks_message, 2, 2, " TASK \"MESSAGE\""},
    {"merge", cv_tasks_merge, 1, 1, " TASK"},
};

static size_t find_verb(const char *name)
{
    size_t place = 0;

    while (place < G_N_ELEMENTS(verbs) && strcmp(verbs[place].name, name) != 0)
        place++;
    return place;
}

static bool check_usage(const CvTasksRequest *request, size_t verb, GError **error)
{
    guint count = g_strv_length((char **)request->operands);

    if (verb == G_N_ELEMENTS(verbs))
        return cv_fail(error, "use covey tasks list, view, wait, stop, message or merge");
    if (request->follow && verbs[verb].run != cv_tasks_view)
        return cv_fail(error, "--follow is only for covey tasks view");
    if (request->all && verbs[verb].run != cv_tasks_stop)
        return cv_fail(error, "--all is only for covey tasks stop");
    if (request->all ? count == 0 : count >= verbs[verb].least && count <= verbs[verb].most)
        return true;
    return cv_fail(error, "use covey tasks %s%s", verbs[verb].name, verbs[verb].usage);
}

static int run_verb(CvTasksRequest *request, char **operands, const char *session, GError **error)
{
    size_t verb = find_verb(operands[0] ? operands[0] : "list");

    request->operands = (const char *const *)operands + (operands[0] != NULL);
    if (!check_usage(request, verb, error))
        return CV_EXIT_FAILURE;

    g_autofree char *id = cv_stored_resolve(session, error);

    request->session_id = id;
    return id ? verbs[verb].run(request, error) : CV_EXIT_FAILURE;
}

int cv_command_tasks(char **arguments)
{
    CvTasksRequest request = {0};
    g_autofree char *session = NULL;
    const GOptionEntry flags[] = {
        {"session", 0, 0, CV_FLAG_VALUE, &session, "Which session (default -1, the newest)", "ID"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print JSON, an object to a line", NULL},
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &request.follow,
         "With view: print its text as it comes, until it ends", NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request.all, "With stop: the root and every task", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) operands = NULL;
    g_autoptr(GError) error = NULL;
    bool wants_help = false;
    int exit_code = CV_EXIT_SUCCESS;

    if (cv_flags_parse(arguments, flags, &operands, &wants_help, &error) && !wants_help)
        exit_code = run_verb(&request, operands, session, &error);
    if (wants_help)
        cv_flags_print_help(introduction, flags, closing);
    return cv_conclude(exit_code, error);
}
