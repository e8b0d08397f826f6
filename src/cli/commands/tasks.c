/* covey tasks */
#include <string.h>

#include "cli/commands.h"
#include "cli/commands/task_verbs.h"
#include "cli/flags.h"
#include "cli/setup/stored_session.h"

static const char introduction[] =
    "Usage: covey tasks [list]\n"
    "       covey tasks view TASK [--follow]\n"
    "       covey tasks wait [TASK]...\n"
    "       covey tasks stop TASK... | --all\n"
    "       covey tasks message TASK MESSAGE\n"
    "       covey tasks merge TASK [-m MESSAGE]\n"
    "\n"
    "See and steer the tasks of a session, whether or not it is running.\n"
    "A TASK is its number in the list, its ID, or 'root'.\n";

static const char closing[] =
    "Exit code: 0; 1 for an error; 3 if a task that was waited for did not complete.\n";

typedef struct {
    const char *name;
    int (*run)(const CvTasksRequest *request, GError **error);
    guint min_operands;
    guint max_operands;
    const char *usage; /* what follows its name */
} Verb;

static const Verb verbs[] = {
    {"list", cv_tasks_list, 0, 0, ""},
    {"view", cv_tasks_view, 1, 1, " TASK"},
    {"wait", cv_tasks_wait, 0, G_MAXUINT, ""},
    {"stop", cv_tasks_stop, 1, G_MAXUINT, " TASK..., or --all alone"},
    {"message", cv_tasks_message, 2, 2, " TASK \"MESSAGE\""},
    {"merge", cv_tasks_merge, 1, 1, " TASK"},
};

static const Verb *find_verb(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (strcmp(verbs[i].name, name) == 0)
            return &verbs[i];
    }
    cv_fail(error, "use covey tasks list, view, wait, stop, message or merge");
    return NULL;
}

static bool check_usage(const CvTasksRequest *request, const Verb *verb, GError **error)
{
    guint count = g_strv_length((char **)request->operands);
    bool is_in_range = count >= verb->min_operands && count <= verb->max_operands;

    if (request->follow && verb->run != cv_tasks_view)
        return cv_fail(error, "--follow is only for covey tasks view");
    if (request->message && verb->run != cv_tasks_merge)
        return cv_fail(error, "--message is only for covey tasks merge");
    if (request->all && verb->run != cv_tasks_stop)
        return cv_fail(error, "--all is only for covey tasks stop");
    if (request->all ? count == 0 : is_in_range)
        return true;
    return cv_fail(error, "use covey tasks %s%s", verb->name, verb->usage);
}

static int run_verb(CvTasksRequest *request, char **operands, const char *session, GError **error)
{
    const Verb *verb = find_verb(operands[0] ? operands[0] : "list", error);

    request->operands = (const char *const *)(operands[0] ? operands + 1 : operands);
    if (!verb || !check_usage(request, verb, error))
        return CV_EXIT_FAILURE;

    g_autofree char *id = cv_stored_session_resolve(session, CV_LOOKUP_TO_SEE, error);

    if (!id)
        return CV_EXIT_FAILURE;
    cv_stored_session_mention_directory(id);
    request->session_id = id;
    return verb->run(request, error);
}

int cv_command_tasks(char **arguments, GError **error)
{
    CvTasksRequest request = {0};
    g_autofree char *session = NULL;
    g_autofree char *message = NULL;
    const GOptionEntry flags[] = {
        {"session", 0, 0, CV_FLAG_VALUE, &session,
         "Which session (default -1, this project's newest)", "ID"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print JSON, an object to a line", NULL},
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &request.follow,
         "With view: print its text as it comes, until it ends", NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request.all, "With stop: the root and every task", NULL},
        {"message", 'm', 0, CV_FLAG_VALUE, &message, "With merge: the commit message", "MESSAGE"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) operands =
        cv_flags_parse(arguments, (CvSyntax){introduction, flags, closing}, error);

    request.message = message;
    return operands ? run_verb(&request, operands, session, error) : CV_EXIT_SUCCESS;
}
