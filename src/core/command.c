#include "core/command.h"

CvCommand *cv_command_copy(CvCommand command)
{
    command.text = command.text ? g_utf8_make_valid(command.text, -1) : NULL;
    command.task_id = g_strdup(command.task_id);
    return g_memdup2(&command, sizeof command);
}

void cv_command_free(void *command)
{
    g_free((char *)((CvCommand *)command)->text);
    g_free((char *)((CvCommand *)command)->task_id);
    g_free(command);
}
