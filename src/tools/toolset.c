#include "tools/toolset.h"

#include "base/names.h"
#include "base/text.h"
#include "config/expand.h"

static const CvNode *option(const CvToolset *toolset, const char *key)
{
    const CvNode *own = cv_node_get(toolset->options, key);

    if (own || !toolset->type->find_defaults)
        return own;
    return cv_node_get(toolset->type->find_defaults(toolset->agent->team, toolset->options), key);
}

static gboolean is_called(const void *data, const void *name)
{
    const CvTool *tool = data;

    return g_str_equal(tool->name, name) || g_strcmp0(tool->original_name, name) == 0;
}

bool cv_toolset_offers(const CvToolset *toolset, const CvTool *tool)
{
    g_autoptr(GPtrArray) listed = cv_node_names(option(toolset, "tools"));
    bool readonly = toolset->agent->readonly || cv_node_boolean(option(toolset, "readonly"), false);

    if (readonly && tool->access != CV_ACCESS_READ)
        return false;
    for (guint i = 0; i < listed->len; i++) {
        if (is_called(tool, listed->pdata[i]))
            return true;
    }
    return listed->len == 0;
}

void cv_toolset_append_instruction(const CvToolset *toolset, GString *out)
{
    const CvToolsetType *type = toolset->type;
    const char *usual = type->describe ? type->describe(toolset->state) : type->instruction;
    const char *written = cv_node_text(option(toolset, "instruction"));

    if (!written) {
        cv_text_append_paragraph(out, usual);
        return;
    }

    g_autofree char *expanded = cv_expand_template(written);
    g_autoptr(GString) text = g_string_new(expanded);

    g_string_replace(text, "{ORIGINAL_INSTRUCTIONS}", usual ? usual : "", 0);
    cv_text_append_paragraph(out, text->str);
}

CvToolsetStatus cv_toolset_status(const CvToolset *toolset, const CvToolContext *context)
{
    const CvToolsetType *type = toolset->type;
    CvToolsetStatus status = {.title = type->name, .state = CV_TOOLSET_READY};

    if (type->get_status)
        status = type->get_status(toolset->state, context);
    status.has_server = type->open != NULL;
    status.tool_count = toolset->tool_count;
    return status;
}

static void warn_of_unknown_names(const CvToolset *toolset, const char *title, GPtrArray *warnings)
{
    GPtrArray *tools = (GPtrArray *)toolset->type->list_tools(toolset->state);
    g_autoptr(GPtrArray) listed = cv_node_names(option(toolset, "tools"));
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < tools->len; i++)
        g_ptr_array_add(names, (char *)((const CvTool *)tools->pdata[i])->name);
    for (guint i = 0; i < listed->len; i++) {
        const char *name = listed->pdata[i];

        if (g_ptr_array_find_with_equal_func(tools, name, is_called, NULL))
            continue;

        g_autofree char *hint = cv_names_hint(names, name);

        g_ptr_array_add(warnings, g_strdup_printf("%s has no tool '%s'%s", title, name, hint));
    }
}

void cv_toolset_add_warnings(const CvToolset *toolset, const CvToolContext *context,
                             GPtrArray *warnings)
{
    CvToolsetStatus status = cv_toolset_status(toolset, context);

    if (!status.has_server || status.state != CV_TOOLSET_READY)
        return;
    if (toolset->type->list_tools(toolset->state)->len == 0)
        g_ptr_array_add(warnings, g_strdup_printf("%s offers no tools", status.title));
    if (status.remark)
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s", status.title, status.remark));
    if (toolset->clash)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: tools whose names are taken, such as '%s', are left "
                                        "out; give the toolset a 'name' to keep them",
                                        status.title, toolset->clash));
    warn_of_unknown_names(toolset, status.title, warnings);
}

void cv_toolset_free(CvToolset *toolset)
{
    if (toolset->state)
        toolset->type->free(toolset->state);
    g_free(toolset);
}
