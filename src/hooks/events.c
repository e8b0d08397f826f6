#include "hooks/events.h"

const CvHookEvent cv_hook_events[] = {
    {"tool_input_transform", CV_STAGE_TOOL_INPUT,
     CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED | CV_HOOK_REWRITES},
    {"pre_tool_use", CV_STAGE_TOOL_INPUT, CV_HOOK_BLOCKS | CV_HOOK_FAILS_CLOSED | CV_HOOK_ALLOWS},
    {"tool_guard", CV_STAGE_TOOL_GUARD, CV_HOOK_BLOCKS | CV_HOOK_FAILS_CLOSED},
    {"permission_request", CV_STAGE_PERMISSION, CV_HOOK_BLOCKS | CV_HOOK_ALLOWS},
    {"on_tool_approval_decision", CV_STAGE_DECISION, 0},
    {"tool_response_transform", CV_STAGE_TOOL_RESULT,
     CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED | CV_HOOK_REWRITES},
    {"post_tool_use", CV_STAGE_TOOL_RESULT, CV_HOOK_BLOCKS | CV_HOOK_INFORMS},
    {"session_start", CV_STAGE_SESSION_START, CV_HOOK_INFORMS},
    {"session_end", CV_STAGE_SESSION_END, 0},
    {"user_prompt_submit", CV_STAGE_PROMPT,
     CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED | CV_HOOK_INFORMS},
    {"user_steering_messages_submit", CV_STAGE_STEERING,
     CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED | CV_HOOK_INFORMS},
    {"user_followup_submit", CV_STAGE_FOLLOW_UP,
     CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED | CV_HOOK_INFORMS},
    {"turn_start", CV_STAGE_REQUEST, CV_HOOK_INFORMS},
    {"before_llm_call", CV_STAGE_REQUEST, CV_HOOK_BLOCKS | CV_HOOK_DEFAULTS_CLOSED},
    {"after_llm_call", CV_STAGE_REPLY, 0},
    {"turn_end", CV_STAGE_STEP_END, 0},
    {"stop", CV_STAGE_STOP, 0},
    {"subagent_stop", CV_STAGE_CHILD_END, 0},
    {"on_user_input", CV_STAGE_IDLE, 0},
    {"notification", CV_STAGE_NOTIFICATION, 0},
    {"on_error", CV_STAGE_ERROR, 0},
    {"on_max_iterations", CV_STAGE_MAX_ITERATIONS, 0},
    {"on_agent_switch", CV_STAGE_SWITCH, 0},
    {"pre_compact", CV_STAGE_COMPACTION, CV_HOOK_BLOCKS | CV_HOOK_INFORMS},
    {"before_compaction", CV_STAGE_COMPACTION, CV_HOOK_BLOCKS},
    {"after_compaction", CV_STAGE_COMPACTED, 0},
    {"worktree_create", CV_STAGE_WORKTREE, CV_HOOK_BLOCKS},
    {"on_session_resume", CV_STAGE_NEVER, CV_HOOK_LACKING},
    {"after_agent_complete", CV_STAGE_NEVER, CV_HOOK_LACKING},
    {"before_agent_run", CV_STAGE_NEVER, CV_HOOK_LACKING | CV_HOOK_BLOCKS},
    {"prompt_file_guard", CV_STAGE_NEVER, CV_HOOK_LACKING | CV_HOOK_BLOCKS},
    {"skill_content_guard", CV_STAGE_NEVER, CV_HOOK_LACKING | CV_HOOK_BLOCKS},
    {0},
};

bool cv_stage_has_tool(CvStage stage)
{
    return stage <= CV_STAGE_TOOL_RESULT;
}
