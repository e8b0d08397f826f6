#include "tools/filesystem/ignore.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"

typedef struct {
    char **names; /* a pattern for each name of a path; "**" stands for any number of them */
    bool is_negated;
    bool only_directories;
} Pattern;

struct CvIgnore {
    const CvIgnore *outer;
    char *directory;
    GArray *patterns;
};

static void clear_pattern(void *pattern)
{
    g_strfreev(((Pattern *)pattern)->names);
}

static void add_pattern(CvIgnore *ignore, char *line)
{
    Pattern pattern = {.is_negated = line[0] == '!',
                       .only_directories = g_str_has_suffix(line, "/")};

    if (pattern.is_negated)
        line++;
    if (pattern.only_directories)
        line[strlen(line) - 1] = '\0';

    /* A pattern with no slash matches at any depth. */
    const char *depth = strchr(line, '/') ? "" : "**/";
    g_autofree char *anchored = g_strconcat(depth, line[0] == '/' ? line + 1 : line, NULL);

    pattern.names = g_strsplit(anchored, "/", -1);
    g_array_append_val(ignore->patterns, pattern);
}

CvIgnore *cv_ignore_new(const CvIgnore *outer, const char *directory, const char *lines)
{
    CvIgnore *ignore = g_new(CvIgnore, 1);
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);

    *ignore = (CvIgnore){outer, g_strdup(directory), g_array_new(FALSE, FALSE, sizeof(Pattern))};
    g_array_set_clear_func(ignore->patterns, clear_pattern);
    for (char **line = split; *line; line++) {
        if (*g_strchomp(*line) && **line != '#')
            add_pattern(ignore, *line);
    }
    return ignore;
}

/* As in glob matching, only the latest "**" ever needs backtracking. At the end of a pattern, it
 * stands for at least one name. */
static bool names_match(char *const *pattern, char *const *names)
{
    char *const *after_star = NULL;
    char *const *star_end = NULL;

    while (*names) {
        if (*pattern && strcmp(*pattern, "**") == 0) {
            after_star = ++pattern;
            star_end = names;
        } else if (*pattern && fnmatch(*pattern, *names, 0) == 0) {
            pattern++;
            names++;
        } else if (after_star) {
            pattern = after_star;
            names = ++star_end;
        } else {
            return false;
        }
    }
    return !*pattern;
}

static const Pattern *last_match(const CvIgnore *ignore, const char *path, bool is_directory)
{
    const char *relative = cv_path_below(ignore->directory, path);
    g_auto(GStrv) names = g_strsplit(relative ? relative : "", "/", -1);

    for (guint i = ignore->patterns->len; i > 0; i--) {
        const Pattern *pattern = &g_array_index(ignore->patterns, Pattern, i - 1);

        if ((is_directory || !pattern->only_directories) && names_match(pattern->names, names))
            return pattern;
    }
    return NULL;
}

bool cv_ignore_matches(const CvIgnore *ignore, const char *path, bool is_directory)
{
    for (; ignore; ignore = ignore->outer) {
        const Pattern *pattern =
            ignore->patterns->len > 0 ? last_match(ignore, path, is_directory) : NULL;

        if (pattern)
            return !pattern->is_negated;
    }
    return false;
}

bool cv_ignore_covers(const CvIgnore *ignore, const char *path)
{
    const char *below = ignore ? cv_path_below(ignore->directory, path) : NULL;

    if (!below || strcmp(below, ".") == 0)
        return false;

    g_autofree char *above = g_strdup(path);

    if (cv_ignore_matches(ignore, path, false))
        return true;
    while (strlen(above) > strlen(ignore->directory)) {
        if (cv_ignore_matches(ignore, above, true))
            return true;
        *strrchr(above, '/') = '\0';
    }
    return false;
}

void cv_ignore_free(CvIgnore *ignore)
{
    g_array_unref(ignore->patterns);
    g_free(ignore->directory);
    g_free(ignore);
}
