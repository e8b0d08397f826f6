#include "policy/action.h"

#include "base/path.h"

size_t cv_action_part_count(const CvAction *action)
{
    return MAX(action->path_count, 1);
}

CvAction cv_action_part(const CvAction *action, size_t index)
{
    CvAction part = *action;

    if (action->path_count > 0) {
        part.paths += index;
        part.path_count = 1;
    }
    return part;
}

const char *cv_action_shell_line(const CvAction *action)
{
    return action->access == CV_ACCESS_SHELL ? cv_json_get_text(action->arguments, "cmd") : NULL;
}

bool cv_action_runs_elsewhere(const CvAction *action)
{
    return cv_action_shell_line(action) && action->path_count > 0 &&
           !cv_path_below(action->directory, action->paths->resolved);
}
