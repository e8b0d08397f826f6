#include "model/script.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/placeholders.h"

enum {
    MAX_QUOTED_CHARACTERS = 60
};

static const CvKey step_keys[] = {
    {"say", &cv_shape_text, CV_KEY_OPTIONAL},
    {"call", CV_LIST_OF(CV_MAP_OF(CV_MAP_OF(NULL))), CV_KEY_OPTIONAL},
    {"fail", &cv_shape_text, CV_KEY_OPTIONAL},
    {"takes", &cv_shape_duration, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey scene_keys[] = {
    {"when", &cv_shape_text, CV_KEY_OPTIONAL},
    {"steps", CV_LIST_OF(CV_OBJECT(step_keys)), CV_KEY_REQUIRED},
    {0},
};

static const CvShape *const script_shape = CV_MAP_OF(CV_LIST_OF(CV_OBJECT(scene_keys)));

struct CvScript {
    CvDocument *document;
};

/* A path in a team file is relative to that file. A flag's position has no directory, so a path in
 * --model is relative to the current directory. */
static char *script_path(const CvModelConfig *model)
{
    g_autofree char *directory = g_path_get_dirname(model->position.source);

    if (g_path_is_absolute(model->id) || strcmp(directory, ".") == 0)
        return g_strdup(model->id);
    return g_build_filename(directory, model->id, NULL);
}

CvScript *cv_script_load(const CvModelConfig *model, const CvAgentConfig *agent,
                         CvDiagnostics *diagnostics)
{
    g_autofree char *path = script_path(model);
    CvScript script = {cv_document_load(path, diagnostics)};

    if (!script.document)
        return NULL;

    const CvNode *root = cv_document_root(script.document);

    cv_schema_check(root, script_shape, "a script", diagnostics);
    if (!cv_node_get(root, agent->name))
        cv_report_error(diagnostics, root->position, "the script has nothing for agent '%s'",
                        agent->name);
    return g_memdup2(&script, sizeof script);
}

static const CvNode *find_steps(const CvNode *scenes, const char *message)
{
    for (size_t i = 0; i < cv_node_count(scenes); i++) {
        const char *wanted = cv_node_get_text(cv_node_at(scenes, i), "when");

        if (!wanted || strstr(message, wanted))
            return cv_node_get(cv_node_at(scenes, i), "steps");
    }
    return NULL;
}

/* A last step with no calls repeats, as a script cannot know how often tasks wake a parent. */
static const CvNode *choose_step(const CvNode *steps, size_t replies)
{
    size_t count = cv_node_count(steps);

    if (replies < count)
        return cv_node_at(steps, replies);
    if (count > 0 && !cv_node_get(cv_node_at(steps, count - 1), "call"))
        return cv_node_at(steps, count - 1);
    return NULL;
}

json_t *cv_script_answer(const CvScript *script, const CvPrompt *prompt, GError **error)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    size_t turn_start = prompt->history->len - 1;
    size_t replies = 0;

    for (; history[turn_start]->role != CV_ROLE_USER; turn_start--)
        replies += history[turn_start]->role == CV_ROLE_ASSISTANT;

    const CvNode *scenes = cv_node_get(cv_document_root(script->document), prompt->agent);
    const CvNode *step = choose_step(find_steps(scenes, history[turn_start]->text), replies);

    if (!step) {
        g_autofree char *message =
            cv_text_one_line(history[turn_start]->text, MAX_QUOTED_CHARACTERS);

        cv_fail(error, "the script has no step %zu for agent '%s' and the message \"%s\"",
                replies + 1, prompt->agent, message);
        return NULL;
    }

    g_autoptr(json_t) written = cv_node_to_json(step);

    /* `say: 42` is text too. */
    cv_json_set_text(written, "say", cv_node_get_text(step, "say"));
    cv_json_set_text(written, "fail", cv_node_get_text(step, "fail"));
    return cv_placeholders_fill(written, history + turn_start, prompt->history->len - turn_start,
                                error);
}

void cv_script_free(CvScript *script)
{
    if (!script)
        return;
    cv_document_free(script->document);
    g_free(script);
}
