#include "tools/filesystem/walk.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tools/filesystem/ignore.h"
#include "tools/filesystem/skipped.h"
#include "tools/filesystem/tools.h"

typedef struct {
    CvFileJob *job;
    bool ignores_vcs;
    CvWalkFn visit;
    void *user;
    size_t unreadable;
    char *first_problem; /* the first error among those paths */
    CvSkipped ignored;
    CvSkipped secrets;
    size_t forbidden; /* counted, but not named */
} Walk;

static bool walk_directory(Walk *walk, const char *directory, int depth, const CvIgnore *outer);

static CvIgnore *load_ignore(const Walk *walk, const char *directory, const CvIgnore *outer)
{
    g_autofree char *path = g_build_filename(directory, ".gitignore", NULL);
    g_autoptr(GString) lines = walk->ignores_vcs ? cv_file_job_read(walk->job, path, NULL) : NULL;

    if (lines)
        cv_file_drop_byte_order_mark(lines);
    return cv_ignore_new(outer, directory, lines ? lines->str : "");
}

/* Adds the sets of the directories from the repository's root down to just above `directory`.
 * Returns false if it is in no repository. */
static bool load_outer_ignores(const Walk *walk, const char *directory, GQueue *sets)
{
    g_autofree char *marker = g_build_filename(directory, ".git", NULL);
    g_autofree char *parent = g_path_get_dirname(directory);

    if (g_file_test(marker, G_FILE_TEST_EXISTS))
        return true;
    if (strcmp(parent, directory) == 0 || !load_outer_ignores(walk, parent, sets))
        return false;
    g_queue_push_tail(sets, load_ignore(walk, parent, g_queue_peek_tail(sets)));
    return true;
}

static bool is_forbidden(const Walk *walk, const CvWalkEntry *entry)
{
    const CvInvocation *invocation = walk->job->invocation;
    CvActionPath path = {(char *)entry->path, (char *)entry->path};

    return cv_invocation_forbids(invocation, &path) ||
           cv_policy_hides(invocation->context->policy, invocation->tool->name,
                           invocation->context->directory, entry->path);
}

/* A listing shows the name of a secret file, unless a rule or a list hides that too. */
static void note_forbidden(Walk *walk, const char *path)
{
    const CvInvocation *invocation = walk->job->invocation;
    const CvToolContext *context = invocation->context;
    CvFileUse file = {{(char *)path, (char *)path}, CV_USE_FOUND};

    if (cv_policy_decide_file(context->policy, context->directory, &file).guard ==
            CV_GUARD_SECRET &&
        !cv_invocation_forbids(invocation, &file.path) &&
        !cv_policy_hides(context->policy, "list_directory", context->directory, path))
        cv_skipped_add(&walk->secrets, cv_file_job_name(walk->job, path));
    else
        walk->forbidden++;
}

/* `cause` is an errno. A file that was removed during the walk is not reported as unreadable. */
static void note_unreadable(Walk *walk, int cause, const char *verb, const char *path)
{
    if (cause == ENOENT)
        return;
    walk->unreadable++;
    if (!walk->first_problem)
        walk->first_problem = g_strdup_printf("cannot %s %s: %s", verb,
                                              cv_file_job_name(walk->job, path), g_strerror(cause));
}

static void walk_entry(Walk *walk, const char *directory, const char *name, int depth,
                       const CvIgnore *ignore)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status = {0};
    int cause = lstat(path, &status) == 0 ? 0 : errno;
    CvWalkEntry entry = {path,
                         name,
                         depth,
                         S_ISDIR(status.st_mode),
                         S_ISREG(status.st_mode),
                         S_ISLNK(status.st_mode)};

    if (walk->ignores_vcs && strcmp(name, ".git") == 0)
        return;
    if (is_forbidden(walk, &entry))
        note_forbidden(walk, path);
    else if (cv_ignore_matches(ignore, path, entry.is_directory))
        cv_skipped_add(&walk->ignored, cv_file_job_name(walk->job, path));
    else if (cause != 0)
        note_unreadable(walk, cause, "examine", path);
    else if (walk->visit(walk->job, &entry, walk->user) && entry.is_directory &&
             !walk_directory(walk, path, depth + 1, ignore))
        note_unreadable(walk, errno, "list", path);
}

static int is_real_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool walk_directory(Walk *walk, const char *directory, int depth, const CvIgnore *outer)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, is_real_entry, alphasort);

    if (count < 0)
        return false;

    g_autoptr(CvIgnore) ignore = load_ignore(walk, directory, outer);

    for (int i = 0; i < count; i++) {
        if (!cv_file_job_is_full(walk->job))
            walk_entry(walk, directory, entries[i]->d_name, depth, ignore);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static void write_notes(Walk *walk, GString *notes)
{
    cv_skipped_report(&walk->ignored, notes, "path", "that git ignores");
    cv_skipped_report(&walk->secrets, notes, "path", "that may hold secrets");
    if (walk->forbidden > 0)
        g_string_append_printf(notes, "[Skipped %zu path%s that you may not read.]\n",
                               walk->forbidden, cv_plural(walk->forbidden));
    if (walk->unreadable > 0)
        g_string_append_printf(notes, "[Skipped %zu unreadable path%s. The first: %s]\n",
                               walk->unreadable, cv_plural(walk->unreadable), walk->first_problem);
    if (cv_file_job_is_full(walk->job))
        g_string_append(notes, "[There is more: ask again about a narrower path.]\n");
}

bool cv_walk(CvFileJob *job, CvWalkFn visit, void *user, GString *notes, GError **error)
{
    const CvFilesystem *filesystem = job->invocation->state;
    Walk walk = {.job = job, .ignores_vcs = filesystem->ignores_vcs, .visit = visit, .user = user};
    GQueue outer_sets = G_QUEUE_INIT;

    load_outer_ignores(&walk, job->path, &outer_sets);

    bool listed = walk_directory(&walk, job->path, 0, g_queue_peek_tail(&outer_sets)) ||
                  cv_fail_errno(error, "list", cv_file_job_name(job, job->path));

    g_queue_clear_full(&outer_sets, (GDestroyNotify)cv_ignore_free);
    write_notes(&walk, notes);
    g_free(walk.first_problem);
    return listed;
}
