#include "tools/skills/toolset.h"

#include "base/error.h"
#include "base/names.h"
#include "base/path.h"
#include "base/work.h"
#include "config/text_file.h"
#include "tools/skills/discovery.h"

typedef struct {
    GPtrArray *skills;
    GPtrArray *offered; /* those of them that the model may choose */
    GPtrArray *tools;
    char *instruction;
} Skills;

typedef struct {
    CvInvocation *invocation;
    const CvSkill *skill;
    char *text;
    GError *error;
} Reading;

/* Fails the call and returns NULL if the argument `key` names none of `skills`. */
static const CvSkill *find_skill(CvInvocation *invocation, const GPtrArray *skills, const char *key)
{
    const char *name = cv_json_get_text(invocation->arguments, key);
    const CvSkill *skill = cv_skills_find(skills, name);

    if (skill)
        return skill;

    g_autoptr(GPtrArray) names = cv_skills_names(((const Skills *)invocation->state)->offered);
    g_autofree char *hint = cv_names_hint(names, name);

    cv_invocation_fail(invocation, "there is no skill '%s'%s", name, hint);
    return NULL;
}

static void start_read(CvInvocation *invocation)
{
    const Skills *state = invocation->state;
    const CvSkill *skill = find_skill(invocation, state->offered, "name");

    if (skill)
        cv_invocation_finish(invocation, cv_skill_text(skill), false);
}

static void start_run(CvInvocation *invocation)
{
    const Skills *state = invocation->state;
    const CvSkill *skill = find_skill(invocation, state->offered, "name");

    if (!skill)
        return;
    if (!skill->is_forked) {
        cv_invocation_fail(invocation, "'%s' is not forked: use read_skill", skill->name);
        return;
    }

    g_autofree char *message =
        cv_skill_message(skill, cv_json_get_text(invocation->arguments, "task"));

    invocation->context->fork(invocation, message);
}

static void read_in_thread(void *user)
{
    Reading *reading = user;
    const CvToolContext *context = reading->invocation->context;
    const char *name = cv_json_get_text(reading->invocation->arguments, "path");
    g_autofree char *path = cv_path_resolve(reading->skill->folder, name, &reading->error);

    if (!path)
        return;
    if (!cv_path_below(reading->skill->folder, path))
        cv_fail(&reading->error, "%s leads outside the skill's folder", name);
    else if (cv_policy_hides(context->policy, "read_file", context->directory, path))
        cv_fail(&reading->error,
                "%s may hold secrets, or a permission rule for read_file covers it", name);
    else
        reading->text = cv_text_file_read(path, &reading->error);
}

static void on_file_read(const GError *cancellation, void *user)
{
    g_autofree Reading *reading = user;
    g_autoptr(GError) error = reading->error;

    if (reading->text)
        cv_invocation_finish(reading->invocation, reading->text, false);
    else
        cv_invocation_fail(reading->invocation, "%s", (error ? error : cancellation)->message);
}

static void start_read_file(CvInvocation *invocation)
{
    const Skills *state = invocation->state;
    const CvSkill *skill = find_skill(invocation, state->skills, "skill_name");

    if (!skill)
        return;
    if (!skill->folder) {
        cv_invocation_fail(invocation, "skill '%s' has no files", skill->name);
        return;
    }

    Reading *reading = g_new(Reading, 1);

    *reading = (Reading){.invocation = invocation, .skill = skill};
    invocation->running =
        cv_work_start(invocation->context->loop, read_in_thread, on_file_read, reading);
}

static const CvParameter read_parameters[] = {
    {"name", CV_PARAMETER_TEXT, true, .description = "The name of the skill."},
    {0},
};

static const CvTool read_tool = {
    .name = "read_skill",
    .description = "Read the instructions of a skill whose description fits the request.",
    .parameters = read_parameters,
    .access = CV_ACCESS_READ,
    .start = start_read,
};

static const CvParameter read_file_parameters[] = {
    {"skill_name", CV_PARAMETER_TEXT, true, .description = "The name of the skill."},
    {"path", CV_PARAMETER_TEXT, true, .description = "The file, from the skill's folder."},
    {0},
};

static const CvTool read_file_tool = {
    .name = "read_skill_file",
    .description = "Read a file that a skill's instructions refer to, once you need it.",
    .parameters = read_file_parameters,
    .access = CV_ACCESS_READ,
    .start = start_read_file,
};

static const CvParameter run_parameters[] = {
    {"name", CV_PARAMETER_TEXT, true, .description = "The name of a forked skill."},
    {"task", CV_PARAMETER_TEXT, true,
     .description = "What to do, with all that is needed: it sees none of your conversation."},
    {0},
};

/* Like transfer_task, it needs only read access: the rules judge each call of the new task. */
static const CvTool run_tool = {
    .name = "run_skill",
    .description = "Run a forked skill in a conversation of its own, and wait for its answer.",
    .parameters = run_parameters,
    .access = CV_ACCESS_READ,
    .fits_own_result = true,
    .start = start_run,
};

static const CvNode *setting_of(const CvAgentConfig *agent)
{
    return cv_node_get(agent->node, "skills");
}

static bool has_skills(const CvAgentConfig *agent)
{
    return !agent->harness && cv_node_count(setting_of(agent)) > 0;
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    cv_skills_check(setting_of(setup->agent), diagnostics);
}

static char *make_instruction(const GPtrArray *offered)
{
    GString *text = g_string_new(NULL);

    if (offered->len > 0)
        g_string_append(text, "You have these skills. When one fits the request, call read_skill "
                              "and follow it before you do anything else:");
    for (guint i = 0; i < offered->len; i++) {
        const CvSkill *skill = offered->pdata[i];

        g_string_append_printf(text, "\n- %s%s: %s", skill->name,
                               skill->is_forked ? " (forked: call run_skill instead)" : "",
                               skill->description);
    }
    return g_string_free(text, FALSE);
}

static void offer(Skills *state, const CvTool *tool)
{
    if (!g_ptr_array_find(state->tools, tool, NULL))
        g_ptr_array_add(state->tools, (CvTool *)tool);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    Skills *state = g_new(Skills, 1);

    *state = (Skills){.skills = cv_skills_discover(setting_of(setup->agent), setup->directory,
                                                   setup->policy, diagnostics),
                      .offered = g_ptr_array_new(),
                      .tools = g_ptr_array_new()};
    for (guint i = 0; i < state->skills->len; i++) {
        CvSkill *skill = state->skills->pdata[i];

        offer(state, &read_tool);
        if (skill->folder)
            offer(state, &read_file_tool);
        if (skill->is_only_manual)
            continue;
        if (skill->is_forked)
            offer(state, &run_tool);
        g_ptr_array_add(state->offered, skill);
    }
    state->instruction = make_instruction(state->offered);
    return state;
}

static void free_state(void *data)
{
    Skills *state = data;

    g_ptr_array_unref(state->tools);
    g_ptr_array_unref(state->offered);
    g_ptr_array_unref(state->skills);
    g_free(state->instruction);
    g_free(state);
}

static const GPtrArray *list_tools(void *state)
{
    return ((const Skills *)state)->tools;
}

static const char *describe(void *state)
{
    return ((const Skills *)state)->instruction;
}

const CvToolsetType cv_toolset_skills = {
    .name = "skills",
    .is_implied = has_skills,
    .check = check,
    .prepare = prepare,
    .free = free_state,
    .list_tools = list_tools,
    .describe = describe,
};

const GPtrArray *cv_skills_of(const CvToolbox *toolbox)
{
    CvInvocation bound = {0};

    if (!cv_toolbox_bind(toolbox, read_tool.name, &bound, NULL) ||
        bound.toolset != &cv_toolset_skills)
        return NULL;
    return ((const Skills *)bound.state)->skills;
}

char *cv_skills_message(const CvToolbox *toolbox, const char *name, const char *request)
{
    const GPtrArray *skills = cv_skills_of(toolbox);
    const CvSkill *skill = skills ? cv_skills_find(skills, name) : NULL;

    return skill ? cv_skill_message(skill, request) : NULL;
}
