#include "config/old_keys.h"

#include "config/edit.h"

static void upgrade_model(CvDocument *document, CvNode *model, void *user G_GNUC_UNUSED)
{
    const CvNode *type = cv_node_get(model, "type");

    if (type && !cv_node_get(model, "provider"))
        cv_edit_put(document, model, "provider", type);
    if (g_strcmp0(cv_node_text(type), cv_node_get_text(model, "provider")) == 0)
        cv_edit_remove(model, "type");
}

void cv_old_keys_upgrade_models(CvDocument *document)
{
    cv_edit_section(document, "models", upgrade_model, NULL);
}

static bool lists_toolset(const CvNode *toolsets, const char *type)
{
    for (size_t i = 0; i < cv_node_count(toolsets); i++) {
        if (g_strcmp0(cv_node_get_text(cv_node_at(toolsets, i), "type"), type) == 0)
            return true;
    }
    return false;
}

/* The old key is named after the toolset. Its value is `true`, or a mapping with `option`, which
 * may be NULL. Any other key in that mapping has been reported, and is dropped. */
static void add_toolset(CvDocument *document, CvNode *agent, const char *type, const char *option)
{
    const CvNode *setting = cv_node_get(agent, type);
    const CvNode *listed = cv_node_get(agent, "toolsets");

    if (!setting || !cv_node_boolean(setting, true) || lists_toolset(listed, type))
        return;

    CvNode *toolsets = cv_edit_copy(document, listed, CV_NODE_LIST, setting->position);
    CvNode *toolset = cv_edit_copy(document, NULL, CV_NODE_MAP, setting->position);

    if (option && cv_node_get(setting, option))
        cv_edit_put(document, toolset, option, cv_node_get(setting, option));
    cv_edit_put(document, toolset, "type", cv_edit_text(document, type, setting->position));
    cv_edit_append(toolsets, toolset);
    cv_edit_put(document, agent, "toolsets", toolsets);
}

static void upgrade_agent(CvDocument *document, CvNode *agent, void *user G_GNUC_UNUSED)
{
    add_toolset(document, agent, "think", NULL);
    add_toolset(document, agent, "todo", "shared");
    if (cv_node_get(cv_node_get(agent, "memory"), "path"))
        add_toolset(document, agent, "memory", "path");
}

void cv_old_keys_upgrade_agents(CvDocument *document)
{
    cv_edit_section(document, "agents", upgrade_agent, NULL);
}
