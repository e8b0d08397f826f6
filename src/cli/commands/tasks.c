/* covey tasks */
#include <string.h>

#include "cli/commands.h"
#include "cli/commands/task_verbs.h"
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
    const char *usage; /* This follows the verb's name. */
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

static int tasks_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_tasks, arguments, error))
        return CV_EXIT_SUCCESS;

    CvTasksRequest request = {
        .message = flags.message, .json = flags.json, .follow = flags.follow, .all = flags.all};

    return run_verb(&request, flags.operands, flags.session, error);
}

const CvSubcommand cv_subcommand_tasks = {
    .name = "tasks",
    .bit = CV_IN_TASKS,
    .run = tasks_command,
    .summary = "List, view, wait for, stop, message or merge a session's tasks",
    .introduction = introduction,
    .closing = closing,
    .verbs = "list|view|wait|stop|message|merge"};
