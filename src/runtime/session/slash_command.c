#include "runtime/session/slash_command.h"

#include "tools/skills/toolset.h"

bool cv_slash_command_expand(const CvAgent *agent, const char *input, CvCommandText *out)
{
    const char *request = NULL;
    g_autofree char *name = cv_commands_split(input, &request);

    if (cv_commands_expand(agent->config, input, out))
        return true;
    out->text = name ? cv_skills_message(agent->toolbox, name, request) : NULL;
    return out->text != NULL;
}
