#include "config/team_keys.h"

#include "config/limits.h"

static const CvKey command_keys[] = {
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text, CV_KEY_OPTIONAL},
    {"agent", &cv_shape_text, CV_KEY_OPTIONAL},
    {"url", &cv_shape_text, CV_KEY_OPTIONAL},
    {0},
};

static const CvShape commands = {
    .kind = CV_SHAPE_ONE_OR_LIST,
    .item = CV_MAP_OF(CV_EITHER(&cv_shape_text, CV_OBJECT(command_keys))),
};

static const char *const skill_contexts[] = {"fork", NULL};

static const CvKey skill_keys[] = {
    {"name", &cv_shape_text, CV_KEY_REQUIRED},
    {"description", &cv_shape_text, CV_KEY_REQUIRED},
    {"instructions", &cv_shape_text, CV_KEY_REQUIRED},
    {"context", CV_ONE_OF(skill_contexts), CV_KEY_OPTIONAL},
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"allowed_tools", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"toolsets", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {0},
};

static const CvShape skills = {
    .kind = CV_SHAPE_EITHER,
    .item = &cv_shape_boolean,
    .other = CV_LIST_OF(CV_EITHER(&cv_shape_text, CV_OBJECT(skill_keys))),
};

/* The keys of version 0: see config/old_keys.h. An agent's `name` never had any effect. */
static const CvKey todo_keys[] = {{"shared", &cv_shape_boolean, CV_KEY_OPTIONAL}, {0}};
static const CvKey memory_keys[] = {{"path", &cv_shape_text, CV_KEY_OPTIONAL}, {0}};

static const CvKey agent_keys[] = {
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text_or_list, CV_KEY_OPTIONAL},
    {"sub_agents", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"toolsets", CV_LIST_OF(NULL), CV_KEY_OPTIONAL},
    {"max_iterations", &cv_shape_count, CV_KEY_OPTIONAL},
    {"max_consecutive_tool_calls", &cv_shape_count, CV_KEY_OPTIONAL},
    {"readonly", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"worktree", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"spawn_limits", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"safety", CV_ONE_OF(cv_safety_names), CV_KEY_OPTIONAL},
    {"hooks", NULL, CV_KEY_OPTIONAL},
    {"harness", NULL, CV_KEY_OPTIONAL},
    {"budgets", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"redact_secrets", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"welcome_message", &cv_shape_text, CV_KEY_OPTIONAL},
    {"instruction_file", &cv_shape_text_or_list, CV_KEY_OPTIONAL},
    {"handoffs", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"force_handoff", &cv_shape_text, CV_KEY_OPTIONAL},
    {"routing", NULL, CV_KEY_LACKING},
    {"fallback", &cv_fallback_shape, CV_KEY_OPTIONAL},
    {"num_history_items", &cv_shape_count, CV_KEY_OPTIONAL},
    {"max_old_tool_call_tokens", CV_INTEGER(-1, 1e9), CV_KEY_OPTIONAL},
    {"max_tool_result_tokens", &cv_shape_count, CV_KEY_OPTIONAL},
    {"session_compaction", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"compaction_threshold", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"compaction_model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"add_date", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"add_environment_info", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"add_prompt_files", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"add_prompt_files_depth", CV_INTEGER(0, 64), CV_KEY_OPTIONAL},
    {"add_description_parameter", NULL, CV_KEY_LACKING},
    {"commands", &commands, CV_KEY_OPTIONAL},
    {"structured_output", &cv_structured_output_shape, CV_KEY_OPTIONAL},
    {"skills", &skills, CV_KEY_OPTIONAL},
    {"use_toolsets", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"use_commands", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"use_skills", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"code_mode_tools", NULL, CV_KEY_LACKING},
    {"cache", NULL, CV_KEY_LACKING},
    {"rag", NULL, CV_KEY_LACKING},
    {"name", &cv_shape_text, CV_KEY_OPTIONAL},
    {"think", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"todo", CV_EITHER(&cv_shape_boolean, CV_OBJECT(todo_keys)), CV_KEY_OPTIONAL},
    {"memory", CV_OBJECT(memory_keys), CV_KEY_OPTIONAL},
    {0},
};

static const CvKey permission_keys[] = {
    {"allow", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"ask", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"deny", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey runtime_keys[] = {
    {"safety", CV_ONE_OF(cv_safety_names), CV_KEY_OPTIONAL},
    {"sandbox", NULL, CV_KEY_LACKING_GUARD},
    {"network_allowlist", NULL, CV_KEY_LACKING_GUARD},
    {0},
};

static const CvKey metadata_keys[] = {
    {"author", &cv_shape_text, CV_KEY_OPTIONAL},
    {"license", &cv_shape_text, CV_KEY_OPTIONAL},
    {"readme", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"version", &cv_shape_text, CV_KEY_OPTIONAL},
    {"tags", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey team_keys[] = {
    {"agents", CV_MAP_OF(CV_OBJECT(agent_keys)), CV_KEY_REQUIRED},
    {"models", CV_MAP_OF(&cv_model_shape), CV_KEY_OPTIONAL},
    {"providers", CV_MAP_OF(&cv_provider_shape), CV_KEY_OPTIONAL},
    {"permissions", CV_OBJECT(permission_keys), CV_KEY_OPTIONAL},
    {"runtime", CV_OBJECT(runtime_keys), CV_KEY_OPTIONAL},
    {"metadata", CV_OBJECT(metadata_keys), CV_KEY_OPTIONAL},
    {"version", CV_INTEGER(0, 16), CV_KEY_OPTIONAL},
    {"budget", &cv_limits_shape, CV_KEY_OPTIONAL},
    {"budgets", CV_MAP_OF(&cv_limits_shape), CV_KEY_OPTIONAL},
    {"mcps", CV_MAP_OF(NULL), CV_KEY_OPTIONAL},
    {"rag", NULL, CV_KEY_LACKING},
    {"toolsets", CV_MAP_OF(CV_MAP_OF(NULL)), CV_KEY_OPTIONAL},
    {"commands", CV_MAP_OF(&commands), CV_KEY_OPTIONAL},
    {"skills", CV_MAP_OF(&skills), CV_KEY_OPTIONAL},
    {"flavors", CV_MAP_OF(CV_MAP_OF(NULL)), CV_KEY_OPTIONAL},
    {"evaluators", NULL, CV_KEY_LACKING},
    {0},
};

const CvShape cv_team_shape = {.kind = CV_SHAPE_OBJECT, .keys = team_keys};
