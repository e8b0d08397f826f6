#include "config/team_keys.h"

const char *const cv_safety_names[] = {"strict", "balanced", "restricted", "autonomous", NULL};

CvSafety cv_safety_from_name(const char *name)
{
    CvSafety safety = CV_SAFETY_STRICT;

    while (safety < CV_SAFETY_DEFAULT && g_strcmp0(name, cv_safety_names[safety]) != 0)
        safety++;
    return safety;
}

static const CvKey agent_keys[] = {
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text_or_list, CV_KEY_OPTIONAL},
    {"sub_agents", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"toolsets", CV_LIST_OF(NULL), CV_KEY_OPTIONAL},
    {"max_iterations", &cv_shape_count, CV_KEY_OPTIONAL},
    {"max_consecutive_tool_calls", &cv_shape_count, CV_KEY_OPTIONAL},
    {"readonly", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"safety", CV_ONE_OF(cv_safety_names), CV_KEY_OPTIONAL},
    {"hooks", &cv_hooks_shape, CV_KEY_OPTIONAL},
    {"harness", NULL, CV_KEY_OPTIONAL},
    {"budgets", NULL, CV_KEY_LACKING_GUARD},
    {"redact_secrets", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"welcome_message", NULL, CV_KEY_LACKING},
    {"instruction_file", NULL, CV_KEY_LACKING},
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
    {"commands", NULL, CV_KEY_LACKING},
    {"structured_output", &cv_structured_output_shape, CV_KEY_OPTIONAL},
    {"skills", NULL, CV_KEY_LACKING},
    {"use_toolsets", NULL, CV_KEY_LACKING},
    {"use_commands", NULL, CV_KEY_LACKING},
    {"use_skills", NULL, CV_KEY_LACKING},
    {"code_mode_tools", NULL, CV_KEY_LACKING},
    {"cache", NULL, CV_KEY_LACKING},
    {"name", NULL, CV_KEY_LACKING},
    {"think", NULL, CV_KEY_LACKING},
    {"todo", NULL, CV_KEY_LACKING},
    {"memory", NULL, CV_KEY_LACKING},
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
    {"budget", NULL, CV_KEY_LACKING_GUARD},
    {"budgets", NULL, CV_KEY_LACKING},
    {"mcps", CV_MAP_OF(NULL), CV_KEY_OPTIONAL},
    {"rag", NULL, CV_KEY_LACKING},
    {"toolsets", NULL, CV_KEY_LACKING},
    {"commands", NULL, CV_KEY_LACKING},
    {"skills", NULL, CV_KEY_LACKING},
    {"flavors", NULL, CV_KEY_LACKING},
    {"evaluators", NULL, CV_KEY_LACKING},
    {0},
};

const CvShape cv_team_shape = {.kind = CV_SHAPE_OBJECT, .keys = team_keys};
