/* Notes that outlast the session. Each call opens the database on a worker thread. */
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/work.h"
#include "tools/builtin.h"
#include "tools/invocation.h"
#include "tools/memory/database.h"
#include "tools/options.h"

typedef struct {
    CvTool tool; /* first, so the tool converts back */
    /* Returns the owned result. */
    char *(*work)(CvMemories *memories, const json_t *arguments, GError **error);
} MemoryTool;

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    CvOp *work;
    atomic_bool is_cancelled;
    char *result;
    GError *error;
} Job;

static void run_in_thread(void *user)
{
    Job *job = user;
    const MemoryTool *tool = (const MemoryTool *)job->invocation->tool;
    const char *path = job->invocation->state;

    /* Reading must not leave a file behind. */
    if (tool->tool.access == CV_ACCESS_READ && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        job->result = g_strdup("[]");
        return;
    }

    g_autoptr(CvMemories) memories = cv_memories_open(path, &job->is_cancelled, &job->error);

    if (memories)
        job->result = tool->work(memories, job->invocation->arguments, &job->error);
}

static void on_finished(const GError *cancellation, void *user)
{
    g_autofree Job *job = user;
    g_autoptr(GError) problem = job->error;
    const GError *error = cancellation ? cancellation : problem;

    if (error)
        cv_invocation_fail(job->invocation, "%s", error->message);
    else
        cv_invocation_finish(job->invocation, job->result, false);
}

static void cancel(CvOp *op)
{
    Job *job = (Job *)op;

    job->is_cancelled = true;
    job->work->cancel(job->work);
}

static void start(CvInvocation *invocation)
{
    Job *job = g_new(Job, 1);

    *job = (Job){.op.cancel = cancel, .invocation = invocation};
    invocation->running = &job->op;
    job->work = cv_work_start(invocation->context->loop, run_in_thread, on_finished, job);
}

static char *add(CvMemories *memories, const json_t *arguments, GError **error)
{
    g_autofree char *id = cv_memories_add(memories, cv_json_get_text(arguments, "memory"),
                                          cv_json_get_text(arguments, "category"), error);

    return id ? g_strconcat("Memory added successfully with ID: ", id, NULL) : NULL;
}

static char *update(CvMemories *memories, const json_t *arguments, GError **error)
{
    const char *id = cv_json_get_text(arguments, "id");

    if (!cv_memories_update(memories, id, cv_json_get_text(arguments, "memory"),
                            cv_json_get_text(arguments, "category"), error))
        return NULL;
    return g_strdup_printf("Memory with ID %s updated successfully", id);
}

static char *forget(CvMemories *memories, const json_t *arguments, GError **error)
{
    const char *id = cv_json_get_text(arguments, "id");

    if (!cv_memories_delete(memories, id, error))
        return NULL;
    return g_strdup_printf("Memory with ID %s deleted successfully", id);
}

/* The number of the oldest memories that must go for the rest to fit one result. */
static size_t count_excess(const json_t *found)
{
    size_t bytes = 0;

    for (size_t count = json_array_size(found); count > 0; count--) {
        g_autofree char *text = cv_json_dump(json_array_get(found, count - 1));

        bytes += strlen(text) + 1;
        if (bytes > CV_RESULT_BODY_BYTES && count < json_array_size(found))
            return count;
    }
    return 0;
}

static char *search(CvMemories *memories, const json_t *arguments, GError **error)
{
    g_autoptr(json_t) found = cv_memories_find(memories, cv_json_get_text(arguments, "query"),
                                               cv_json_get_text(arguments, "category"), error);

    if (!found)
        return NULL;

    size_t excess = count_excess(found);
    g_autoptr(json_t) kept = json_array();
    GString *result = g_string_new(NULL);

    for (size_t i = excess; i < json_array_size(found); i++)
        json_array_append(kept, json_array_get(found, i));
    cv_json_append(result, kept);
    if (excess > 0)
        g_string_append_printf(result,
                               "\n[%zu older one%s left out; narrow it with search_memories.]",
                               excess, cv_plural(excess));
    return g_string_free(result, FALSE);
}

/* The name comes from the team file's whole path, as many projects call their file agent.yaml. */
static char *default_path(const char *team_file)
{
    g_autofree char *absolute = g_canonicalize_filename(team_file, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, absolute, -1);
    g_autofree char *name = g_path_get_basename(absolute);

    return g_strdup_printf("%s/covey/memory/%s-%.12s.db", g_get_user_state_dir(), name, digest);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    g_autofree char *fallback = default_path(setup->agent->position.source);
    g_autofree char *path = cv_options_path(setup->options, "path", fallback, diagnostics);

    return cv_path_absolute(setup->directory, path);
}

#define MEMORY_TOOL(kind) .access = (kind), .is_ordered = true, .start = start

static const CvParameter add_parameters[] = {
    {"memory", CV_PARAMETER_TEXT, true, .description = "What to remember."},
    {"category", CV_PARAMETER_TEXT, .description = "Such as preference, fact or decision."},
    {0},
};

static const MemoryTool add_memory = {
    {.name = "add_memory",
     .description = "Remember something for later sessions.",
     .parameters = add_parameters,
     MEMORY_TOOL(CV_ACCESS_WRITE)},
    add,
};

static const MemoryTool get_memories = {
    {.name = "get_memories",
     .description = "List everything remembered.",
     .parameters = (const CvParameter[]){{0}},
     MEMORY_TOOL(CV_ACCESS_READ)},
    search,
};

static const CvParameter search_parameters[] = {
    {"query", CV_PARAMETER_TEXT, .description = "Words that must all occur, in any case."},
    {"category", CV_PARAMETER_TEXT, .description = "Only this category."},
    {0},
};

static const MemoryTool search_memories = {
    {.name = "search_memories",
     .description = "Find memories by words or by category.",
     .parameters = search_parameters,
     MEMORY_TOOL(CV_ACCESS_READ)},
    search,
};

static const CvParameter update_parameters[] = {
    {"id", CV_PARAMETER_TEXT, true, .description = "The memory's ID."},
    {"memory", CV_PARAMETER_TEXT, true, .description = "Its new text."},
    {"category", CV_PARAMETER_TEXT, .description = "Its new category. Default: unchanged."},
    {0},
};

static const MemoryTool update_memory = {
    {.name = "update_memory",
     .description = "Correct a memory.",
     .parameters = update_parameters,
     MEMORY_TOOL(CV_ACCESS_WRITE)},
    update,
};

static const CvParameter delete_parameters[] = {
    {"id", CV_PARAMETER_TEXT, true, .description = "The memory's ID."},
    {0},
};

static const MemoryTool delete_memory = {
    {.name = "delete_memory",
     .description = "Forget a memory.",
     .parameters = delete_parameters,
     MEMORY_TOOL(CV_ACCESS_WRITE)},
    forget,
};

static const CvKey keys[] = {
    {"path", &cv_shape_text, CV_KEY_OPTIONAL},
    {.shape = &cv_toolset_shape},
};

const CvToolsetType cv_toolset_memory = {
    .name = "memory",
    .options = CV_OBJECT(keys),
    .tools = (const CvTool *const[]){&add_memory.tool, &get_memories.tool, &search_memories.tool,
                                     &update_memory.tool, &delete_memory.tool, NULL},
    .instruction = "You have a memory that outlasts this session. Search it before you start, and "
                   "add the preferences, corrections and decisions that will matter again.",
    .prepare = prepare,
    .free = g_free,
};
