#include "config/groups.h"

#include "base/names.h"
#include "config/edit.h"
#include "config/schema.h"

typedef struct {
    const char *key; /* at the top level and in an agent */
    const char *use_key;
    const char *noun;
    CvNodeKind kind;
    void (*add)(CvDocument *document, CvNode *all, const CvNode *group);
    bool is_one_item; /* a group is one item of the agent's list, not a list of items */
} Section;

static void add_toolset(CvDocument *document G_GNUC_UNUSED, CvNode *all, const CvNode *toolset)
{
    if (!g_ptr_array_find(all->values, toolset, NULL))
        cv_edit_append(all, toolset);
}

static void add_commands(CvDocument *document, CvNode *all, const CvNode *group)
{
    for (size_t i = 0; i < cv_node_count(group); i++) {
        if (!group->keys)
            add_commands(document, all, cv_node_at(group, i));
        else if (!cv_node_get(all, cv_node_key_at(group, i)->text))
            cv_edit_set(all, cv_node_key_at(group, i), cv_node_at(group, i));
    }
}

static void add_skills(CvDocument *document, CvNode *all, const CvNode *group)
{
    if (cv_node_boolean(group, false))
        cv_edit_append(all, cv_edit_text(document, "local", group->position));
    for (size_t i = 0; group->kind == CV_NODE_LIST && i < cv_node_count(group); i++)
        cv_edit_append(all, cv_node_at(group, i));
}

static const Section sections[] = {
    {"toolsets", "use_toolsets", "shared toolset", CV_NODE_LIST, add_toolset, .is_one_item = true},
    {"commands", "use_commands", "group of commands", CV_NODE_MAP, add_commands,
     .is_one_item = false},
    {"skills", "use_skills", "group of skills", CV_NODE_LIST, add_skills, .is_one_item = false},
};

static void add_used(CvDocument *document, const Section *section, const CvNode *name, CvNode *all,
                     CvDiagnostics *diagnostics)
{
    const CvNode *groups = cv_node_get(cv_document_root(document), section->key);
    const CvNode *group = cv_node_get(groups, name->text);
    g_autoptr(GPtrArray) known = cv_node_names(groups);

    if (group)
        section->add(document, all, group);
    else if (!cv_names_contain(known, name->text))
        cv_report_unknown(diagnostics, name->position, section->noun, name->text, known);
}

static void resolve_section(CvDocument *document, const Section *section, CvNode *agent,
                            CvDiagnostics *diagnostics)
{
    const CvNode *own = cv_node_get(agent, section->key);
    const CvNode *used = cv_node_get(agent, section->use_key);

    if (!own && !used)
        return;

    CvNode *all = cv_edit_copy(document, section->is_one_item ? own : NULL, section->kind,
                               (own ? own : used)->position);

    if (own && !section->is_one_item)
        section->add(document, all, own);
    for (size_t i = 0; i < cv_node_count(used); i++) {
        if (cv_node_text(cv_node_at(used, i)))
            add_used(document, section, cv_node_at(used, i), all, diagnostics);
    }
    cv_edit_put(document, agent, section->key, all);
}

static void resolve_agent(CvDocument *document, CvNode *agent, void *diagnostics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        resolve_section(document, &sections[i], agent, diagnostics);
}

void cv_groups_resolve(CvDocument *document, CvDiagnostics *diagnostics)
{
    cv_edit_section(document, "agents", resolve_agent, diagnostics);
}
