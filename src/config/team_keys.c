#include "config/team_keys.h"

const char *const cv_safety_names[] = {"strict", "balanced", "restricted", "autonomous", NULL};

CvSafety cv_safety_from_name(const char *name)
{
    CvSafety safety = CV_SAFETY_STRICT;

    while (safety < CV_SAFETY_DEFAULT && g_strcmp0(name, cv_safety_names[safety]) != 0)
        safety++;
    return safety;
}

/* A hook that can block or rewrite something is a guard. */
static const CvKey hook_keys[] = {
    {"pre_tool_use", NULL, CV_KEY_LACKING_GUARD},
    {"permission_request", NULL, CV_KEY_LACKING_GUARD},
    {"tool_guard", NULL, CV_KEY_LACKING_GUARD},
    {"tool_input_transform", NULL, CV_KEY_LACKING_GUARD},
    {"tool_response_transform", NULL, CV_KEY_LACKING_GUARD},
    {"user_prompt_submit", NULL, CV_KEY_LACKING_GUARD},
    {"user_steering_messages_submit", NULL, CV_KEY_LACKING_GUARD},
    {"user_followup_submit", NULL, CV_KEY_LACKING_GUARD},
    {"before_llm_call", NULL, CV_KEY_LACKING_GUARD},
    {"before_agent_run", NULL, CV_KEY_LACKING_GUARD},
    {"prompt_file_guard", NULL, CV_KEY_LACKING_GUARD},
    {"skill_content_guard", NULL, CV_KEY_LACKING_GUARD},
    {"post_tool_use", NULL, CV_KEY_LACKING},
    {"session_start", NULL, CV_KEY_LACKING},
    {"session_end", NULL, CV_KEY_LACKING},
    {"turn_start", NULL, CV_KEY_LACKING},
    {"turn_end", NULL, CV_KEY_LACKING},
    {"after_llm_call", NULL, CV_KEY_LACKING},
    {"stop", NULL, CV_KEY_LACKING},
    {"subagent_stop", NULL, CV_KEY_LACKING},
    {"notification", NULL, CV_KEY_LACKING},
    {"on_user_input", NULL, CV_KEY_LACKING},
    {"on_error", NULL, CV_KEY_LACKING},
    {"on_max_iterations", NULL, CV_KEY_LACKING},
    {"on_agent_switch", NULL, CV_KEY_LACKING},
    {"on_session_resume", NULL, CV_KEY_LACKING},
    {"on_tool_approval_decision", NULL, CV_KEY_LACKING},
    {"pre_compact", NULL, CV_KEY_LACKING},
    {"before_compaction", NULL, CV_KEY_LACKING},
    {"after_compaction", NULL, CV_KEY_LACKING},
    {"worktree_create", NULL, CV_KEY_LACKING},
    {"after_agent_complete", NULL, CV_KEY_LACKING},
    {0},
};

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
    {"hooks", CV_OBJECT(hook_keys), CV_KEY_OPTIONAL},
    {"harness", NULL, CV_KEY_OPTIONAL},
    {"budgets", NULL, CV_KEY_LACKING_GUARD},
    {"redact_secrets", NULL, CV_KEY_LACKING_GUARD},
    {"welcome_message", NULL, CV_KEY_LACKING},
    {"instruction_file", NULL, CV_KEY_LACKING},
    {"handoffs", NULL, CV_KEY_LACKING},
    {"force_handoff", NULL, CV_KEY_LACKING},
    {"routing", NULL, CV_KEY_LACKING},
    {"fallback", NULL, CV_KEY_LACKING},
    {"num_history_items", NULL, CV_KEY_LACKING},
    {"max_old_tool_call_tokens", NULL, CV_KEY_LACKING},
    {"max_tool_result_tokens", NULL, CV_KEY_LACKING},
    {"session_compaction", NULL, CV_KEY_LACKING},
    {"compaction_threshold", NULL, CV_KEY_LACKING},
    {"compaction_model", NULL, CV_KEY_LACKING},
    {"add_date", NULL, CV_KEY_LACKING},
    {"add_environment_info", NULL, CV_KEY_LACKING},
    {"add_prompt_files", NULL, CV_KEY_LACKING},
    {"add_prompt_files_depth", NULL, CV_KEY_LACKING},
    {"add_description_parameter", NULL, CV_KEY_LACKING},
    {"commands", NULL, CV_KEY_LACKING},
    {"structured_output", NULL, CV_KEY_LACKING},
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

static const CvKey provider_option_keys[] = {
    {"context_size", CV_INTEGER(1, 1e9), CV_KEY_OPTIONAL},
    {0},
};

static const CvShape provider_options = {
    .kind = CV_SHAPE_OBJECT,
    .keys = provider_option_keys,
    .is_open = true,
};

/* What a model may set itself or inherit from its provider. */
static const CvKey endpoint_keys[] = {
    {"provider", &cv_shape_text, CV_KEY_OPTIONAL},
    {"base_url", &cv_shape_text, CV_KEY_OPTIONAL},
    {"token_key", &cv_shape_text, CV_KEY_OPTIONAL},
    {"max_tokens", &cv_shape_count, CV_KEY_OPTIONAL},
    {"temperature", CV_NUMBER(0, 2), CV_KEY_OPTIONAL},
    {"top_p", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"frequency_penalty", CV_NUMBER(-2, 2), CV_KEY_OPTIONAL},
    {"presence_penalty", CV_NUMBER(-2, 2), CV_KEY_OPTIONAL},
    {"parallel_tool_calls", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"track_usage", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"provider_opts", &provider_options, CV_KEY_OPTIONAL},
    {"thinking_budget", NULL, CV_KEY_LACKING},
    {"task_budget", NULL, CV_KEY_LACKING},
    {"auth", NULL, CV_KEY_LACKING},
    {"compaction_model", NULL, CV_KEY_LACKING},
    {0},
};

static const CvKey cost_keys[] = {
    {"input", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"output", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"cache_read", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"cache_write", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {0},
};

static const CvKey model_keys[] = {
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"cost", CV_OBJECT(cost_keys), CV_KEY_OPTIONAL},
    {"capabilities", NULL, CV_KEY_LACKING},
    {"output_capabilities", NULL, CV_KEY_LACKING},
    {"first_available", NULL, CV_KEY_LACKING},
    {"routing", NULL, CV_KEY_LACKING},
    {"title_model", NULL, CV_KEY_LACKING},
    {"compaction_threshold", NULL, CV_KEY_LACKING},
    {"bypass_models_gateway", NULL, CV_KEY_LACKING},
    {"type", NULL, CV_KEY_LACKING},
    {.shape = CV_OBJECT(endpoint_keys)},
};

static const char *const api_types[] = {"openai_chatcompletions", "openai_responses", NULL};

static const CvKey provider_keys[] = {
    {"api_type", CV_ONE_OF(api_types), CV_KEY_OPTIONAL},
    {"unload_api", NULL, CV_KEY_LACKING},
    {.shape = CV_OBJECT(endpoint_keys)},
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
    {"models", CV_MAP_OF(CV_OBJECT(model_keys)), CV_KEY_OPTIONAL},
    {"providers", CV_MAP_OF(CV_OBJECT(provider_keys)), CV_KEY_OPTIONAL},
    {"permissions", CV_OBJECT(permission_keys), CV_KEY_OPTIONAL},
    {"runtime", CV_OBJECT(runtime_keys), CV_KEY_OPTIONAL},
    {"metadata", CV_OBJECT(metadata_keys), CV_KEY_OPTIONAL},
    {"version", CV_INTEGER(0, 16), CV_KEY_OPTIONAL},
    {"budget", NULL, CV_KEY_LACKING_GUARD},
    {"budgets", NULL, CV_KEY_LACKING},
    {"mcps", NULL, CV_KEY_LACKING},
    {"rag", NULL, CV_KEY_LACKING},
    {"toolsets", NULL, CV_KEY_LACKING},
    {"commands", NULL, CV_KEY_LACKING},
    {"skills", NULL, CV_KEY_LACKING},
    {"flavors", NULL, CV_KEY_LACKING},
    {"evaluators", NULL, CV_KEY_LACKING},
    {0},
};

const CvShape cv_team_shape = {.kind = CV_SHAPE_OBJECT, .keys = team_keys};
