/* A checklist for a model's own use: one for each task, or one that a team shares. */
#include <string.h>

#include "tools/builtin.h"
#include "tools/invocation.h"

typedef struct {
    json_t *shared;        /* the team's list, borrowed; or NULL */
    GHashTable *by_caller; /* else a list for each task, as many may run one agent at once */
} Lists;

static const char shared_key[] = "todo";
static const char stored_key[] = "todos";

static void release_list(void *list)
{
    json_decref(list);
}

static bool says_team(const CvNode *shared)
{
    return g_strcmp0(cv_node_text(shared), "team") == 0;
}

static bool is_shared(const CvNode *shared)
{
    return says_team(shared) || cv_node_boolean(shared, false);
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *shared = cv_node_get(setup->options, "shared");
    bool value = false;

    if (shared && !says_team(shared) && !cv_node_to_boolean(shared, &value))
        cv_report_error(diagnostics, shared->position, "'shared' must be true, false or team");
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics G_GNUC_UNUSED)
{
    Lists lists = {.by_caller = g_hash_table_new_full(NULL, NULL, NULL, release_list)};

    if (is_shared(cv_node_get(setup->options, "shared"))) {
        if (!g_datalist_get_data(setup->shared, shared_key))
            g_datalist_set_data_full(setup->shared, shared_key, json_array(), release_list);
        lists.shared = g_datalist_get_data(setup->shared, shared_key);
    }
    return g_memdup2(&lists, sizeof lists);
}

static void free_lists(void *state)
{
    Lists *lists = state;

    g_hash_table_unref(lists->by_caller);
    g_free(lists);
}

/* A task's own list is stored beside the versions of the files that it has read, and so outlasts a
 * resume or a change of worker. */
static json_t *load_list(const CvInvocation *invocation)
{
    json_t *stored = json_object_get(invocation->known_versions, stored_key);

    return json_is_array(stored) ? json_deep_copy(stored) : json_array();
}

static void store(CvInvocation *invocation, const json_t *list)
{
    g_autofree char *text = cv_json_dump(list);
    g_autofree char *masked =
        cv_secrets_scrub(invocation->context->secrets, text, invocation->redacts);

    invocation->versions =
        json_pack("{so?}", stored_key, cv_json_parse(masked, strlen(masked), NULL));
}

static json_t *list_of(const CvInvocation *invocation)
{
    Lists *lists = invocation->state;

    if (lists->shared)
        return lists->shared;
    if (!g_hash_table_contains(lists->by_caller, invocation->caller))
        g_hash_table_insert(lists->by_caller, invocation->caller, load_list(invocation));
    return g_hash_table_lookup(lists->by_caller, invocation->caller);
}

/* Takes `result`, and adds the whole list to it under `key`. */
static void finish(CvInvocation *invocation, json_t *result, const char *key, bool is_error)
{
    json_t *list = list_of(invocation);
    g_autoptr(GString) open = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *todo = json_array_get(list, i);

        if (!cv_json_text_is(todo, "status", "completed"))
            g_string_append_printf(open, "%s%s", open->len ? ", " : "Not yet completed: ",
                                   cv_json_get_text(todo, "id"));
    }
    if (list != ((const Lists *)invocation->state)->shared)
        store(invocation, list);
    json_object_set(result, key, list);
    cv_json_set_text(result, "reminder", open->len ? open->str : NULL);
    cv_invocation_finish(invocation, cv_json_dump(result), is_error);
    json_decref(result);
}

/* Returns the new item, borrowed from the list. */
static json_t *add(json_t *list, json_t *description)
{
    g_autofree char *id = g_strdup_printf("todo_%zu", json_array_size(list) + 1);
    json_t *todo =
        json_pack("{ss sO ss}", "id", id, "description", description, "status", "pending");

    json_array_append_new(list, todo);
    return todo;
}

static void create_one(CvInvocation *invocation)
{
    json_t *todo = add(list_of(invocation), json_object_get(invocation->arguments, "description"));

    finish(invocation, json_pack("{sO}", "created", todo), "all_todos", false);
}

static void create_many(CvInvocation *invocation)
{
    const json_t *descriptions = json_object_get(invocation->arguments, "descriptions");
    json_t *created = json_array();

    for (size_t i = 0; i < json_array_size(descriptions); i++)
        json_array_append(created, add(list_of(invocation), json_array_get(descriptions, i)));
    finish(invocation, json_pack("{so}", "created", created), "all_todos", false);
}

static json_t *find(const json_t *list, const char *id)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (cv_json_text_is(json_array_get(list, i), "id", id))
            return json_array_get(list, i);
    }
    return NULL;
}

static void append_under(json_t *result, const char *key, json_t *item)
{
    if (!json_object_get(result, key))
        json_object_set_new(result, key, json_array());
    json_array_append(json_object_get(result, key), item);
}

static void update(CvInvocation *invocation)
{
    const json_t *updates = json_object_get(invocation->arguments, "updates");
    json_t *result = json_object();

    for (size_t i = 0; i < json_array_size(updates); i++) {
        json_t *change = json_array_get(updates, i);
        json_t *todo = find(list_of(invocation), cv_json_get_text(change, "id"));

        if (todo) {
            json_object_set(todo, "status", json_object_get(change, "status"));
            append_under(result, "updated", change);
        } else {
            append_under(result, "not_found", json_object_get(change, "id"));
        }
    }
    finish(invocation, result, "all_todos", !json_object_get(result, "updated"));
}

static void list_all(CvInvocation *invocation)
{
    finish(invocation, json_object(), "todos", false);
}

/* The list is only the model's notes, so changing it counts as reading. */
#define TODO_TOOL(function) .access = CV_ACCESS_READ, .is_ordered = true, .start = (function)

static const CvParameter create_one_parameters[] = {
    {"description", CV_PARAMETER_TEXT, true, .description = "What is to be done."},
    {0},
};

static const CvTool create_todo = {
    .name = "create_todo",
    .description = "Add one pending item to the to-do list.",
    .parameters = create_one_parameters,
    TODO_TOOL(create_one),
};

static const CvParameter create_many_parameters[] = {
    {"descriptions", CV_PARAMETER_TEXT_LIST, true, .description = "One for each item."},
    {0},
};

static const CvTool create_todos = {
    .name = "create_todos",
    .description = "Add several pending items to the to-do list.",
    .parameters = create_many_parameters,
    TODO_TOOL(create_many),
};

static const char *const statuses[] = {"pending", "in-progress", "completed", NULL};

static const CvParameter update_fields[] = {
    {"id", CV_PARAMETER_TEXT, true, .description = "Such as todo_1."},
    {"status", CV_PARAMETER_TEXT, true, "Its new status.", .choices = statuses},
    {0},
};

static const CvParameter update_parameters[] = {
    {"updates", CV_PARAMETER_OBJECT_LIST, true, "The changes.", .fields = update_fields},
    {0},
};

static const CvTool update_todos = {
    .name = "update_todos",
    .description = "Set the status of items on the to-do list.",
    .parameters = update_parameters,
    TODO_TOOL(update),
};

static const CvTool list_todos = {
    .name = "list_todos",
    .description = "Show the to-do list.",
    .parameters = (const CvParameter[]){{0}},
    TODO_TOOL(list_all),
};

static const CvKey keys[] = {
    {"shared", NULL, CV_KEY_OPTIONAL},
    {.shape = &cv_toolset_shape},
};

const CvToolsetType cv_toolset_todo = {
    .name = "todo",
    .options = CV_OBJECT(keys),
    .tools = (const CvTool *const[]){&create_todo, &create_todos, &update_todos, &list_todos, NULL},
    .instruction = "For work of several steps, write them down with create_todos first, and keep "
                   "their status true with update_todos as you go.",
    .check = check,
    .prepare = prepare,
    .free = free_lists,
};
