#include "config/commands.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "config/expand.h"
#include "config/expression.h"

static const char blanks[] = " \t\r\n";

static const CvNode *instruction_of(const CvNode *command)
{
    return cv_node_text(command) ? command : cv_node_get(command, "instruction");
}

char *cv_commands_split(const char *input, const char **rest)
{
    size_t length = strcspn(input, blanks);

    if (input[0] != '/')
        return NULL;
    *rest = input + length + strspn(input + length, blanks);
    return g_strndup(input + 1, length - 1);
}

/* Quotes group words only if they start a word and are closed, so "don't" keeps its apostrophe. */
static json_t *split_words(const char *text)
{
    g_autoptr(GRegex) word =
        g_regex_new("(?|\"([^\"]*)\"(?!\\S)|'([^']*)'(?!\\S)|(\\S+))", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    json_t *words = json_array();

    for (g_regex_match(word, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);

        json_array_append_new(words, cv_json_text(found));
    }
    return words;
}

static gboolean append_call(const GMatchInfo *match, GString *out, void *user G_GNUC_UNUSED)
{
    g_autofree char *tool = g_match_info_fetch(match, 1);
    g_autofree char *arguments = g_match_info_fetch(match, 2);
    g_autofree char *words = cv_expression_ask_for_call(tool, arguments);

    g_string_append(out, words);
    return FALSE;
}

/* The older way to name a tool: !shell(cmd="git status") */
static char *replace_calls(const char *text)
{
    g_autoptr(GRegex) call = g_regex_new(
        "!(\\w+)\\((|\\s*\\w+\\s*=(?:\"[^\"]*+\"|'[^']*+'|[^()\"'])*+)\\)", G_REGEX_RAW, 0, NULL);

    return g_regex_replace_eval(call, text, -1, 0, 0, append_call, NULL, NULL);
}

static char *expand_instruction(const char *instruction, const char *rest)
{
    g_autoptr(json_t) words = split_words(rest);
    g_autofree char *template = replace_calls(instruction);
    g_autofree char *expanded = cv_expand_command(template, words);
    bool places_words = g_regex_match_simple("\\$\\{[^}]*\\bargs\\b", instruction, G_REGEX_RAW, 0);
    g_autofree char *text = g_strjoin(" ", g_strchomp(expanded), places_words ? "" : rest, NULL);

    return cv_text_is_blank(text) ? NULL : g_strdup(g_strstrip(text));
}

bool cv_commands_expand(const CvAgentConfig *agent, const char *input, CvCommandText *out)
{
    g_autofree char *valid = g_utf8_make_valid(input, -1);
    const char *rest = NULL;
    g_autofree char *name = cv_commands_split(valid, &rest);
    const CvNode *command = name ? cv_node_get(cv_node_get(agent->node, "commands"), name) : NULL;
    const char *instruction = cv_node_text(instruction_of(command));
    const char *url = cv_node_get_text(command, "url");

    if (!command)
        return false;
    if (url) {
        out->url = cv_expand_template(url);
        return true;
    }
    out->text = expand_instruction(instruction ? instruction : "", rest);
    out->agent = cv_node_get_text(command, "agent");
    return true;
}

void cv_commands_check(const CvNode *commands, const GPtrArray *agent_names,
                       CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(commands); i++) {
        const CvNode *instruction = instruction_of(cv_node_at(commands, i));
        const CvNode *agent = cv_node_get(cv_node_at(commands, i), "agent");

        if (cv_node_text(instruction))
            cv_check_command(instruction->text, instruction->position, diagnostics);
        if (cv_node_text(agent) && !cv_names_contain(agent_names, agent->text))
            cv_report_unknown(diagnostics, agent->position, "agent", agent->text, agent_names);
    }
}

void cv_command_text_clear(CvCommandText *command)
{
    g_free(command->text);
    g_free(command->url);
    *command = (CvCommandText){0};
}
