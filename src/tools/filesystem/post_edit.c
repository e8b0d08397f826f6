#include "tools/filesystem/post_edit.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/work.h"
#include "config/variables.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"
#include "tools/program.h"

enum {
    TIMEOUT_MS = 5 * 60 * 1000
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    char *result;
    size_t next;   /* an index into the toolset's `post_edit` entries */
    CvOp *running; /* a command or the renewal of the version; NULL if no command has run */
    bool is_cancelled;
    bool has_failed;
} PostEdit;

static void on_command_done(const char *output, bool has_failed, void *user);

static bool matches(const char *pattern, const CvInvocation *invocation)
{
    const char *path = invocation->paths->resolved;
    const char *relative = cv_path_shortest(invocation->context->directory, path);

    if (!strchr(pattern, '/'))
        return fnmatch(pattern, strrchr(path, '/') + 1, 0) == 0;
    if (g_str_has_prefix(pattern, "./"))
        pattern += strlen("./");
    return fnmatch(pattern, pattern[0] == '/' ? path : relative, FNM_PATHNAME) == 0;
}

/* The model chose the file's name, and team files write a bare $file, which a shell would split.
 * The first branch of the expression skips text that is already quoted or escaped. */
static char *quote_path_variables(const char *line)
{
    g_autoptr(GRegex) bare = g_regex_new("(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.)(*SKIP)(*FAIL)"
                                         "|\\$(?:file|path)\\b|\\$\\{(?:file|path)\\}",
                                         G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);

    return g_regex_replace(bare, line, -1, 0, "\"${file}\"", 0, NULL);
}

static void run(PostEdit *edit, const char *written)
{
    const CvToolContext *context = edit->invocation->context;
    const char *path = edit->invocation->paths->resolved;
    g_autofree char *line = quote_path_variables(written);
    g_auto(GStrv) environment =
        cv_variables_environment(NULL, CV_SYNTAX_SHELL, context->directory, NULL);

    environment = g_environ_setenv(environment, "file", path, TRUE);
    environment = g_environ_setenv(environment, "path", path, TRUE);

    CvProgram program = {line, environment, context->directory, TIMEOUT_MS};

    edit->running = cv_program_start(context, &program, on_command_done, edit);
}

static bool run_next(PostEdit *edit)
{
    const CvFilesystem *filesystem = edit->invocation->state;

    while (edit->next < cv_node_count(filesystem->post_edit)) {
        const CvNode *entry = cv_node_at(filesystem->post_edit, edit->next++);
        const char *pattern = cv_node_get_text(entry, "path");

        if (pattern && matches(pattern, edit->invocation)) {
            run(edit, cv_node_get_text(entry, "cmd"));
            return true;
        }
    }
    return false;
}

static void finish(const GError *cancellation G_GNUC_UNUSED, void *user)
{
    g_autofree PostEdit *edit = user;

    cv_invocation_finish(edit->invocation, edit->result, edit->has_failed);
}

/* Records the file again, so that a formatter's changes do not make it look stale to the task. */
static void renew_version(void *user)
{
    CvInvocation *invocation = ((PostEdit *)user)->invocation;

    cv_version_note_file(invocation, invocation->paths->resolved);
}

static void advance(PostEdit *edit)
{
    if (!edit->has_failed && !edit->is_cancelled && run_next(edit))
        return;
    if (edit->running && edit->invocation->versions)
        edit->running = cv_work_start(edit->invocation->context->loop, renew_version, finish, edit);
    else
        finish(NULL, edit);
}

static void on_command_done(const char *output, bool has_failed, void *user)
{
    PostEdit *edit = user;

    if (has_failed) {
        g_autofree char *result = edit->result;

        edit->result = g_strconcat(result, "\nBut its post-edit command failed. ", output, NULL);
        edit->has_failed = true;
    }
    advance(edit);
}

static void cancel(CvOp *op)
{
    PostEdit *edit = (PostEdit *)op;

    edit->is_cancelled = true;
    edit->running->cancel(edit->running);
}

void cv_post_edit_start(CvInvocation *invocation, char *result)
{
    PostEdit *edit = g_new(PostEdit, 1);

    *edit = (PostEdit){.op.cancel = cancel, .invocation = invocation, .result = result};
    invocation->running = &edit->op;
    advance(edit);
}
