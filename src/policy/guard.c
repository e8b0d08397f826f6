#include "policy/guard.h"

#include <string.h>

#include "base/path.h"
#include "policy/glob.h"

static bool only_lists(const char *tool)
{
    return strcmp(tool, "list_directory") == 0 || strcmp(tool, "directory_tree") == 0;
}

CvGuard cv_guard_of(const CvScope *scope, const CvAction *part)
{
    const CvActionPath *path = part->paths;
    bool is_listed = false;

    if (part->path_count == 0 || part->access == CV_ACCESS_SHELL)
        return CV_GUARD_NONE;
    if (part->access != CV_ACCESS_READ)
        return cv_scope_is_protected(scope, part->directory, path->resolved) ||
                       cv_scope_is_protected(scope, part->directory, path->spelled)
                   ? CV_GUARD_PROTECTED
                   : CV_GUARD_NONE;
    for (guint i = 0; part->allow_list && i < part->allow_list->len; i++) {
        if (strcmp(part->allow_list->pdata[i], path->resolved) == 0)
            return CV_GUARD_NONE;
        is_listed |= cv_path_below(part->allow_list->pdata[i], path->resolved) != NULL;
    }
    if (!only_lists(part->tool) && (cv_scope_is_secret(scope, part->directory, path->resolved) ||
                                    cv_scope_is_secret(scope, part->directory, path->spelled)))
        return CV_GUARD_SECRET;
    return !is_listed && cv_scope_is_outside(scope, part->directory, path->resolved)
               ? CV_GUARD_OUTSIDE
               : CV_GUARD_NONE;
}

static bool reads_as_guarded(const CvScope *scope, const char *text, CvAction part, CvGuard guard)
{
    g_autofree char *absolute = cv_path_absolute(part.directory, text);

    part.paths = &(CvActionPath){absolute, absolute};
    return cv_guard_of(scope, &part) == guard;
}

/* A pattern names a guarded file if it is exact, or if it reads as the path of such a file itself,
 * with or without its stars. So ".env*" and "*.pem" name secrets, and "*.yaml" names nothing. */
static bool pattern_names(const CvScope *scope, const char *pattern, const CvAction *part,
                          CvGuard guard)
{
    g_autofree char *text = cv_glob_unescape(pattern, strlen(pattern));
    g_autoptr(GString) starless = g_string_new(text);

    g_string_replace(starless, "*", "", 0);
    return pattern[cv_glob_literal_length(pattern)] == '\0' ||
           reads_as_guarded(scope, text, *part, guard) ||
           reads_as_guarded(scope, starless->str, *part, guard);
}

bool cv_guard_is_meant(const CvScope *scope, const CvRule *rule, const CvAction *part, CvUse use)
{
    CvGuard guard = cv_guard_of(scope, part);
    bool is_for_any_path = true;

    if (guard == CV_GUARD_NONE || (guard == CV_GUARD_OUTSIDE && use != CV_USE_FOUND))
        return true;
    for (guint i = 0; i < rule->conditions->len; i++) {
        const CvCondition *condition = &g_array_index(rule->conditions, CvCondition, i);

        if (!cv_rule_key_names(condition->key, "path") || strcmp(condition->pattern, "*") == 0)
            continue;
        if (pattern_names(scope, condition->path_pattern, part, guard))
            return true;
        is_for_any_path = false;
    }
    return is_for_any_path && guard == CV_GUARD_SECRET && use != CV_USE_FOUND;
}
