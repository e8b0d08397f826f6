#include "tools/skills/skill.h"

#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "config/document.h"
#include "config/text_file.h"

enum {
    MAX_NAME_CHARACTERS = 200,
    MAX_DESCRIPTION_CHARACTERS = 2000,
};

static char *one_line(const char *text, size_t max_characters)
{
    g_autoptr(GRegex) blanks = g_regex_new("(?:[ \\t\\n]|\u00A0)+", G_REGEX_RAW, 0, NULL);
    g_autofree char *joined = g_regex_replace_literal(blanks, text, -1, 0, " ", 0, NULL);

    return cv_text_one_line(g_strstrip(joined), max_characters);
}

/* Returns the owned value of `key` on one line, empty if there is none. Skill files often hold
 * what YAML refuses, such as "description: Use when: asked", so each key is read on its own, and as
 * YAML only if it is quoted or a block. */
static char *read_field(const char *header, const char *key, size_t max_characters)
{
    g_autofree char *pattern =
        g_strdup_printf("^%s[ \\t]*:[ \\t]*(.*(?:\\n(?:[ \\t-].*)?$)*)", key);
    g_autoptr(GRegex) entry =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(entry, header, 0, &match))
        return g_strdup("");

    g_autofree char *written = g_match_info_fetch(match, 1);
    g_autofree char *yaml = g_strconcat("value: ", written, NULL);
    g_autoptr(CvDiagnostics) ignored = cv_diagnostics_new();
    g_autoptr(CvDocument) document = cv_document_parse("SKILL.md", yaml, ignored);
    const CvNode *value = document ? cv_node_get(cv_document_root(document), "value") : NULL;
    bool is_prose = strcmp(key, "description") == 0; /* in which " #" starts no comment */
    bool is_yaml = value && value->text && (value->is_quoted || !is_prose);

    return one_line(is_yaml ? value->text : written, max_characters);
}

static bool field_is(const char *header, const char *key, const char *expected)
{
    g_autofree char *value = read_field(header, key, MAX_NAME_CHARACTERS);

    return g_ascii_strcasecmp(value, expected) == 0;
}

static void read_header(CvSkill *skill, const char *header)
{
    skill->name = read_field(header, "name", MAX_NAME_CHARACTERS);
    skill->description = read_field(header, "description", MAX_DESCRIPTION_CHARACTERS);
    skill->is_forked = field_is(header, "context", "fork");
    skill->limits_tools = !field_is(header, "allowed[-_]tools", "");
    skill->wants_more = !field_is(header, "model", "") || !field_is(header, "toolsets", "");
    skill->is_only_manual = field_is(header, "disable-model-invocation", "true");
}

static bool read_text(CvSkill *skill, const char *text, const char *path, GError **error)
{
    g_autoptr(GRegex) fenced =
        g_regex_new("\\A\\s*---[ \\t]*\\n((?:.*\\n)*?)[ \\t]*---+[ \\t]*(?:\\n|\\z)",
                    G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;

    if (!g_regex_match(fenced, text, 0, &match))
        return cv_fail(error, "%s must start with its name and description between two '---' lines",
                       path);

    g_autofree char *header = g_match_info_fetch(match, 1);

    g_match_info_fetch_pos(match, 0, NULL, &end);
    skill->body = g_strstrip(g_strdup(text + end));
    read_header(skill, header);
    return *skill->description || cv_fail(error, "%s needs a 'description:' at its top", path);
}

CvSkill *cv_skill_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "SKILL.md", NULL);
    g_autofree char *folder_name = g_path_get_basename(folder);
    g_autofree char *text = cv_text_file_read(path, error);
    g_autoptr(CvSkill) skill = g_new0(CvSkill, 1);

    if (!text || !read_text(skill, text, path, error))
        return NULL;
    if (cv_text_is_blank(skill->name)) {
        g_free(skill->name);
        skill->name = one_line(folder_name, MAX_NAME_CHARACTERS);
    }
    skill->position = (CvPosition){g_intern_string(path), 1, 1};
    skill->folder = cv_path_resolve("/", folder, error);
    return skill->folder ? g_steal_pointer(&skill) : NULL;
}

CvSkill *cv_skill_from_node(const CvNode *node)
{
    const char *name = cv_node_get_text(node, "name");
    const char *description = cv_node_get_text(node, "description");
    const char *body = cv_node_get_text(node, "instructions");

    if (!name || !description || !body)
        return NULL;

    CvSkill skill = {
        .name = one_line(name, MAX_NAME_CHARACTERS),
        .description = one_line(description, MAX_DESCRIPTION_CHARACTERS),
        .body = g_strstrip(g_strdup(body)),
        .position = node->position,
        .is_forked = cv_node_get(node, "context") != NULL,
        .limits_tools = cv_node_count(cv_node_get(node, "allowed_tools")) > 0,
        .wants_more = cv_node_get(node, "model") || cv_node_count(cv_node_get(node, "toolsets")),
    };

    return g_memdup2(&skill, sizeof skill);
}

/* A skill that asks for fewer tools is safer left out than run with all of them. */
bool cv_skill_check(const CvSkill *skill, CvDiagnostics *diagnostics)
{
    if (skill->is_forked && skill->limits_tools)
        cv_report_lack(diagnostics, skill->position, "skill '%s', which limits its own tools",
                       skill->name);
    else if (skill->is_forked && skill->wants_more)
        cv_report_lack(diagnostics, skill->position, "the 'model' or 'toolsets' of skill '%s'",
                       skill->name);
    return !(skill->is_forked && skill->limits_tools);
}

char *cv_skill_text(const CvSkill *skill)
{
    if (!skill->folder)
        return g_strdup(skill->body);

    g_autofree char *folder = cv_text_one_line(skill->folder, PATH_MAX);

    return g_strdup_printf("This skill's files are in %s\n\n%s", folder, skill->body);
}

char *cv_skill_message(const CvSkill *skill, const char *request)
{
    g_autofree char *text = cv_skill_text(skill);

    return g_strdup_printf("Follow the skill '%s'.%s%s\n\n<skill>\n%s\n</skill>", skill->name,
                           *request ? " The request: " : "", request, text);
}

void cv_skill_free(CvSkill *skill)
{
    if (!skill)
        return;
    g_free(skill->name);
    g_free(skill->description);
    g_free(skill->body);
    g_free(skill->folder);
    g_free(skill);
}
