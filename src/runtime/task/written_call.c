#include "runtime/task/written_call.h"

#include <string.h>

#include "core/prompt.h"

#define FENCE "```"
#define NAMESPACE "functions."
#define SPACE " \t\r\n"

enum {
    MAX_MARKER_BYTES = 96
};

/* Each model family puts its own prefix and bars around the same few words, and at times garbles
 * them, as in <minimax:tool_call>, <|tool_call_begin|> and <｜｜DSML｜｜invoke name=. */
#define TAG_START "<[^\\s<>/]{0,32}?"
#define JOINT "(_|▁)"

static const char marker_pattern[] =
    TAG_START "((tool|function)" JOINT "(calls?|use)|TOOLCALL|python_tag|START_ACTION)"
              "(" JOINT "(section|begin|start))*(\\||｜)*>"
              "|" TAG_START "(invoke|function|tool|tool_call|tool_use) name="
              "|<function[=>]|<tool>(?=\\s*\\{)"
              "|\\[TOOL_(CALLS?|REQUEST)\\]" /* Mistral, and LM Studio's own prompt */
              "|to=functions\\."             /* gpt-oss */
              "|functools(?=\\[)";           /* Phi */

/* This matches the start of a JSON call that does not parse. The group is the tool's name. */
static const char json_opening_pattern[] =
    "^\\[?\\s*\\{\\s*[\"']name[\"']:\\s*[\"']([\\w-]+)[\"'],\\s*[\"'](?:arguments|parameters)[\"']";

static const char *skip_space(const char *text)
{
    return text + strspn(text, SPACE);
}

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Tells a call from the rest of a sentence that only mentions the marker. */
static bool begins_like_call(const char *body)
{
    const char *start = skip_space(body);
    const char *rest = skip_space(start + strspn(start, CV_NAME_CHARACTERS "."));

    if (*start == '.')
        return false;
    return is_among(*rest, "{[<>(:\"") || g_str_has_prefix(rest, "json") ||
           g_str_has_prefix(rest, "code");
}

static bool has_marker_at(const char *place, bool is_line_start)
{
    static GRegex *marker;
    g_autoptr(GMatchInfo) match = NULL;
    int length = 0;

    if (!is_among(*place, "<[") && strncmp(place, "to=", 3) != 0 && strncmp(place, "func", 4) != 0)
        return false;
    if (!marker)
        marker = g_regex_new(marker_pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    if (!g_regex_match_full(marker, place, (gssize)strnlen(place, MAX_MARKER_BYTES), 0, 0, &match,
                            NULL))
        return false;
    g_match_info_fetch_pos(match, 0, NULL, &length);
    return place[length] ? begins_like_call(place + length) : is_line_start;
}

/* A marker in code is a quotation. So is one in mid-line, unless markup ends the reply. */
static bool has_marked_call(const char *text)
{
    bool ends_in_markup = *text && is_among(text[strlen(text) - 1], ">}])");
    bool is_in_fence = false;
    bool is_in_span = false;
    bool is_line_start = true;

    for (const char *at = text; *at; at++) {
        if (is_line_start && strncmp(at, FENCE, strlen(FENCE)) == 0)
            is_in_fence = !is_in_fence;
        if (!is_in_fence && !is_in_span && (is_line_start || ends_in_markup) &&
            has_marker_at(at, is_line_start))
            return true;
        is_in_span = *at != '\n' && is_in_span != (*at == '`');
        is_line_start = *at == '\n' || (is_line_start && is_among(*at, SPACE));
    }
    return false;
}

static const json_t *first_member(const json_t *object, const char *const *keys)
{
    while (*keys && !json_object_get(object, *keys))
        keys++;
    return *keys ? json_object_get(object, *keys) : NULL;
}

static bool is_json_call(const json_t *value, const CvToolbox *toolbox)
{
    static const char *const wrappers[] = {"tool_calls", "tool_call", "function_call", "function",
                                           NULL};
    static const char *const names[] = {"name",   "tool",           "tool_name", "function",
                                        "action", "recipient_name", NULL};
    static const char *const arguments[] = {"arguments", "parameters",   "args", "input",
                                            "params",    "action_input", NULL};
    const json_t *inner =
        json_is_array(value) ? json_array_get(value, 0) : first_member(value, wrappers);
    const char *name = json_string_value(first_member(value, names));

    if (json_is_object(inner) || json_is_array(inner))
        return is_json_call(inner, toolbox);
    /* The definition of a tool has a name and parameters too. */
    if (!name || !first_member(value, arguments) || json_object_get(value, "description"))
        return false;
    name += g_str_has_prefix(name, NAMESPACE) ? strlen(NAMESPACE) : 0;
    return toolbox ? cv_toolbox_find(toolbox, name) != NULL
                   : json_is_object(json_object_get(value, "arguments"));
}

static bool is_tool_name(const char *name, size_t length, const CvToolbox *toolbox)
{
    g_autofree char *copy = g_strndup(name, length);

    return cv_toolbox_find(toolbox, copy) != NULL;
}

/* Matches calls such as `shell(cmd="ls")`, `shell {"cmd": "ls"}` or `<shell>ls</shell>`. */
static bool is_named_call(const char *text, const CvToolbox *toolbox)
{
    static const char *const lead_ins[] = {"[",       "<",        "print(",         "default_api.",
                                           NAMESPACE, "Action: ", "Calling tool: ", "Tool call: "};
    const char *name = text;

    for (size_t i = 0; i < G_N_ELEMENTS(lead_ins); i++)
        name += g_str_has_prefix(name, lead_ins[i]) ? strlen(lead_ins[i]) : 0;

    size_t length = strspn(name, CV_NAME_CHARACTERS);
    const char *rest = skip_space(name + length);

    if (length == 0 || !is_tool_name(name, length, toolbox))
        return false;
    if (g_str_has_prefix(rest, "Action Input:"))
        return true;
    return (*text == '<' || is_among(name[length], "([") || *rest == '{') &&
           is_among(text[strlen(text) - 1], ">}])");
}

/* A model may leave out a bracket, or go on to a closing tag or a result that it made up. A fence
 * after the call shows that it is a quotation. */
static bool opens_json_call(const char *text, const CvToolbox *toolbox)
{
    g_auto(GStrv) parts = g_regex_split_simple(json_opening_pattern, text, G_REGEX_RAW, 0);

    return parts[0] && parts[1] && cv_toolbox_find(toolbox, parts[1]) && !strstr(text, "\n" FENCE);
}

/* Whether `text`, which has no space around it, is a call with no marker and nothing else. */
static bool is_bare_call(const char *text, const CvToolbox *toolbox)
{
    g_autoptr(json_t) value =
        is_among(*text, "{[") ? cv_json_parse(text, strlen(text), NULL) : NULL;

    if (value)
        return is_json_call(value, toolbox);
    return toolbox && (is_named_call(text, toolbox) || opens_json_call(text, toolbox));
}

/* Returns the owned content of the fenced block that ends `text`, or NULL. Sets where it opens. */
static char *take_last_block(const char *text, const char **opening)
{
    size_t length = strlen(text);

    if (!g_str_has_suffix(text, FENCE))
        return NULL;
    length -= strlen(FENCE);
    *opening = g_strrstr_len(text, (gssize)length, "\n" FENCE);
    *opening = *opening ? *opening + 1 : text;
    if (!g_str_has_prefix(*opening, FENCE) || *opening + strlen(FENCE) > text + length)
        return NULL;

    const char *content = *opening + strlen(FENCE);

    content += strspn(content, CV_NAME_CHARACTERS);
    return g_strstrip(g_strndup(content, (size_t)(text + length - content)));
}

char *cv_unfence(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *opening = NULL;
    g_autofree char *block = take_last_block(trimmed, &opening);

    return opening == trimmed ? g_steal_pointer(&block) : NULL;
}

/* Where the element that ends `text` opens, if that is at the start of a line, or else NULL. */
static const char *find_last_element(const char *text)
{
    const char *closing = g_str_has_suffix(text, ">") ? g_strrstr(text, "</") : NULL;
    g_autofree char *opening = closing ? g_strconcat("\n<", closing + strlen("</"), NULL) : NULL;

    return opening ? g_strrstr(text, opening) : NULL;
}

/* Models put a remark before a call, on a line of its own or ending in a colon. */
static bool ends_in_bare_call(const char *text, const CvToolbox *toolbox)
{
    const char *breaks[] = {
        g_strrstr(text, "\n"),
        g_strrstr(text, "\n\n"),
        g_strrstr(text, "\n{"),
        g_strrstr(text, "\n["),
        g_strrstr(text, "\nAction: "),
        find_last_element(text),
        g_str_has_suffix(text, "}") && *text != '{' ? g_strrstr(text, ": {\"name\"") : NULL,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(breaks); i++) {
        if (breaks[i] && is_bare_call(skip_space(breaks[i] + 1), toolbox))
            return true;
    }
    return is_bare_call(text, toolbox);
}

bool cv_is_written_call(const char *text, const CvToolbox *toolbox)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *opening = NULL;
    g_autofree char *block = take_last_block(trimmed, &opening);

    if (has_marked_call(trimmed))
        return true;
    if (!block)
        return ends_in_bare_call(trimmed, toolbox);
    if (g_str_has_prefix(opening, FENCE "tool_c")) /* tool_code or tool_call, from Gemma */
        return true;
    return (opening == trimmed && has_marked_call(block)) || is_bare_call(block, toolbox);
}
