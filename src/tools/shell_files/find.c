#include <glob.h>
#include <string.h>

#include "base/path.h"
#include "policy/glob.h"
#include "tools/shell_files/finder.h"

enum {
    MAX_STEPS = 500000, /* about one for each file that is looked at */
    MAX_WORDS = 10000,  /* of one command, once its wildcards are expanded */
};

bool cv_finder_step(CvFinder *finder)
{
    if (finder->is_cancelled && *finder->is_cancelled)
        finder->steps_left = 0;
    if (finder->steps_left == 0) {
        finder->files->is_foreseen = false;
        return false;
    }
    finder->steps_left--;
    return finder->strictest != CV_VERDICT_DENY;
}

void cv_finder_add(CvFinder *finder, const char *spelled, const char *resolved, CvUse use)
{
    CvFileUse file = {{(char *)spelled, (char *)resolved}, use};
    CvVerdict verdict = cv_policy_decide_file(finder->policy, finder->directory, &file).verdict;

    if (verdict <= finder->strictest)
        return;
    /* Only this file is judged again later. A rule that is granted meanwhile might allow it but not
     * the next file, so the line no longer counts as safe. */
    finder->files->is_foreseen = false;
    finder->strictest = verdict;
    file.path = (CvActionPath){g_strdup(spelled), g_strdup(resolved)};
    g_array_append_val(finder->files->uses, file);
}

/* Returns the owned resolved path, or NULL if `written` names no file. Such a word may be any other
 * text, but git may know of a file that has been deleted. */
static char *add_path(CvFinder *finder, const char *written, CvUse use, bool may_be_gone)
{
    g_autofree char *spelled = cv_path_absolute(finder->cwd, written);
    g_autofree char *resolved = cv_path_resolve(finder->cwd, written, NULL);

    if (!resolved || !cv_finder_step(finder) || strcmp(spelled, "/dev/null") == 0)
        return NULL;
    /* Paths in /proc and /dev resolve differently for each process. */
    if (cv_path_below("/proc", spelled) || cv_path_below("/dev", spelled))
        cv_finder_add(finder, spelled, spelled, use);
    if (!may_be_gone && !g_file_test(resolved, G_FILE_TEST_EXISTS))
        return NULL;
    cv_finder_add(finder, spelled, resolved, use);
    return g_steal_pointer(&resolved);
}

/* Adds the shell's expansion of `word`, which has a wildcard, to `words`. */
static void expand(CvFinder *finder, const char *word, GPtrArray *words)
{
    bool is_in_home = g_str_has_prefix(word, "~/");
    const char *base = is_in_home ? g_get_home_dir() : finder->cwd;
    g_autofree char *escaped = cv_glob_escape(base);
    g_autofree char *pattern =
        word[0] == '/' ? g_strdup(word) : g_strconcat(escaped, "/", word + is_in_home, NULL);
    size_t prefix = word[0] == '/' || is_in_home ? 0 : strlen(base) + 1;
    g_autofree char *literal = g_strndup(word, strcspn(word, "*?[") + 1);
    g_autofree char *folder = g_path_get_dirname(literal);
    CvVerdict before = finder->strictest;
    glob_t found = {0};

    /* A pattern may span the disk, so it is not expanded if its folder needs approval anyway. */
    g_free(add_path(finder, folder, CV_USE_LIST, false));
    if (finder->strictest > before || glob(pattern, 0, NULL, &found) != 0)
        g_ptr_array_add(words, g_strdup(word));
    for (size_t i = 0; i < found.gl_pathc && words->len < MAX_WORDS; i++) {
        const char *match = found.gl_pathv[i] + prefix;
        g_autofree char *holder = g_path_get_dirname(match);

        /* A program would take a file that is named like an option for that option. */
        finder->files->is_foreseen &= match[0] != '-' && match[0] != '~';
        g_free(add_path(finder, holder, CV_USE_LIST, false));
        g_ptr_array_add(words, g_strdup(match));
    }
    finder->files->is_foreseen &= words->len < MAX_WORDS;
    globfree(&found);
}

static GPtrArray *expand_words(CvFinder *finder, const CvShellCommand *command)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < command->words->len; i++) {
        if (i > 0 && g_array_index(command->kinds, CvWordKind, i) == CV_WORD_WILDCARD)
            expand(finder, command->words->pdata[i], words);
        else
            g_ptr_array_add(words, g_strdup(command->words->pdata[i]));
    }
    return words;
}

static void add_argument(CvFinder *finder, const CvReading *reading, const char *written)
{
    CvUse use = reading->shows == CV_SHOWS_NAMES ? CV_USE_LIST : CV_USE_READ;
    /* A pathspec that starts with a colon, such as ":!.env", is left to git. */
    g_autofree char *resolved = reading->is_git && written[0] == ':'
                                    ? NULL
                                    : add_path(finder, written, use, reading->is_git);

    if (resolved && reading->shows == CV_SHOWS_TREES)
        cv_finder_add_tree(finder, reading, resolved);
}

static void add_command(CvFinder *finder, const CvShellCommand *command)
{
    g_autoptr(CvReading) unexpanded = cv_reading_new(command->words);

    if (!unexpanded)
        return;
    finder->files->is_foreseen &= cv_shell_command_is_safe(command);

    g_autoptr(GPtrArray) words = expand_words(finder, command);
    g_autoptr(CvReading) reading = cv_reading_new(words);

    if (reading->shows == CV_SHOWS_NOTHING)
        return;
    if (strcmp(finder->cwd, finder->directory) != 0)
        cv_finder_add(finder, finder->cwd, finder->cwd, CV_USE_LIST);
    /* With no path, rg reads a pipe in place of the folder. */
    if (command->is_piped && reading->prefers_input)
        return;
    for (guint i = 0; i < reading->paths->len; i++) {
        const char *path = reading->paths->pdata[i];
        g_autofree char *unexpanded_home = path[0] == '~' ? g_strconcat("./", path, NULL) : NULL;

        add_argument(finder, reading, path);
        if (unexpanded_home)
            add_argument(finder, reading, unexpanded_home);
    }
    if (reading->is_git && cv_finder_is_in_bare_repository(finder))
        finder->files->is_foreseen = false;
    else if (reading->shows == CV_SHOWS_PATCHES && cv_shell_command_is_safe(command))
        cv_finder_add_patches(finder, reading, words);
}

static void follow_cd(CvFinder *finder, const CvShellCommand *command)
{
    const GPtrArray *words = command->words;

    if (!g_regex_match_simple("^(cd|pushd|popd)$", words->pdata[0], G_REGEX_RAW, 0))
        return;

    bool is_plain =
        words->len == 2 && g_array_index(command->kinds, CvWordKind, 1) == CV_WORD_PLAIN;
    char *next = is_plain ? cv_path_resolve(finder->cwd, words->pdata[1], NULL) : NULL;

    if (next && g_file_test(next, G_FILE_TEST_IS_DIR)) {
        g_free(finder->cwd);
        finder->cwd = next;
    } else {
        finder->files->is_foreseen = false;
        g_free(next);
    }
}

static void add_redirections(CvFinder *finder, const GPtrArray *names, CvUse use)
{
    for (guint i = 0; i < names->len; i++)
        g_free(add_path(finder, names->pdata[i], use, true));
}

static void clear_use(void *data)
{
    CvFileUse *file = data;

    g_free(file->path.spelled);
    g_free(file->path.resolved);
}

/* Walking and asking git take time, and are done only where they could change the verdict. */
static bool needs_files(const CvFinder *finder, const char *text)
{
    g_autoptr(json_t) arguments = json_pack("{so}", "cmd", cv_json_text(text));
    CvActionPath cwd = {finder->cwd, finder->cwd};
    CvAction action = {"shell", CV_ACCESS_SHELL, arguments, finder->directory, "cwd",
                       &cwd,    .path_count = 1};
    CvDecision decision = cv_policy_decide(finder->policy, &action);

    if (decision.verdict == CV_VERDICT_ALLOW)
        return cv_policy_find_path_denial(finder->policy, "read_file") != NULL;
    return decision.rule == NULL;
}

CvShellFiles *cv_shell_files_find(const CvPolicy *policy, const char *directory, const char *cwd,
                                  const char *text, const atomic_bool *is_cancelled)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);
    CvShellFiles *files = g_new(CvShellFiles, 1);
    CvFinder finder = {.policy = policy,
                       .directory = directory,
                       .cwd = g_strdup(cwd),
                       .is_cancelled = is_cancelled,
                       .files = files,
                       .steps_left = MAX_STEPS};
    bool is_needed = needs_files(&finder, text);

    *files = (CvShellFiles){.uses = g_array_new(FALSE, FALSE, sizeof(CvFileUse)),
                            .is_foreseen = is_needed && !line->is_opaque};
    g_array_set_clear_func(files->uses, clear_use);
    for (guint i = 0; i < line->commands->len && cv_finder_step(&finder); i++) {
        if (is_needed)
            add_command(&finder, line->commands->pdata[i]);
        follow_cd(&finder, line->commands->pdata[i]);
    }
    add_redirections(&finder, line->inputs, CV_USE_READ);
    add_redirections(&finder, line->outputs, CV_USE_WRITE);
    files->is_safe = files->is_foreseen && cv_shell_line_is_safe(text);
    g_free(finder.cwd);
    return files;
}

void cv_shell_files_free(CvShellFiles *files)
{
    if (!files)
        return;
    g_array_unref(files->uses);
    g_free(files);
}
