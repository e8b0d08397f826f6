#include "config/expression.h"

#include <string.h>

#include "config/expression_values.h"

enum {
    MAX_NESTING = 32
};

/* Values are computed as they are read. Each read_ function returns an owned one, or NULL. */
typedef struct {
    const char *at;
    json_t *arguments;
    int nesting;
    bool is_broken; /* after a syntax error, nothing more is read */
} Reader;

/* Rows go from the lowest precedence to the highest. In a row, longer operators come first. */
static const char *const operators[][5] = {
    {"||", "??"}, {"&&"}, {"===", "!==", "==", "!="}, {"<=", ">=", "<", ">"}, {"+"},
};

static json_t *read_expression(Reader *reader);

static char peek(Reader *reader)
{
    while (g_ascii_isspace(*reader->at))
        reader->at++;
    return *reader->at;
}

static bool take_symbol(Reader *reader, const char *symbol)
{
    peek(reader);
    if (reader->is_broken || strncmp(reader->at, symbol, strlen(symbol)) != 0)
        return false;
    reader->at += strlen(symbol);
    return true;
}

static void expect(Reader *reader, const char *symbol)
{
    if (!take_symbol(reader, symbol))
        reader->is_broken = true;
}

static char *read_word(Reader *reader)
{
    peek(reader);

    const char *start = reader->at;

    while (g_ascii_isalnum(*reader->at) || *reader->at == '_')
        reader->at++;
    reader->is_broken |= reader->at == start;
    return g_strndup(start, (size_t)(reader->at - start));
}

static char unescape(char letter)
{
    if (letter == 'n')
        return '\n';
    if (letter == 't')
        return '\t';
    return letter;
}

static json_t *read_string(Reader *reader)
{
    const char quote[] = {*reader->at++, '\0'};
    g_autoptr(GString) text = g_string_new(NULL);

    while (*reader->at && *reader->at != quote[0]) {
        char character = *reader->at++;

        if (character == '\\' && *reader->at)
            character = unescape(*reader->at++);
        g_string_append_c(text, character);
    }
    expect(reader, quote);
    return cv_json_text(text->str);
}

/* Reads up to and past `closing`. */
static json_t *read_items(Reader *reader, const char *closing)
{
    g_autoptr(json_t) items = json_array();
    bool is_sound = true;

    while (!reader->is_broken && peek(reader) != closing[0]) {
        is_sound &= json_array_append_new(items, read_expression(reader)) == 0;
        if (!take_symbol(reader, ","))
            break;
    }
    expect(reader, closing);
    return is_sound ? g_steal_pointer(&items) : NULL;
}

static bool is_at_string(Reader *reader)
{
    return peek(reader) == '"' || peek(reader) == '\'';
}

static json_t *read_word_as_text(Reader *reader)
{
    g_autofree char *word = read_word(reader);

    return cv_json_text(word);
}

static json_t *read_object(Reader *reader)
{
    g_autoptr(json_t) object = json_object();
    bool is_sound = true;

    while (!reader->is_broken && peek(reader) != '}') {
        g_autoptr(json_t) key =
            is_at_string(reader) ? read_string(reader) : read_word_as_text(reader);

        expect(reader, ":");
        is_sound &=
            json_object_set_new(object, json_string_value(key), read_expression(reader)) == 0;
        if (!take_symbol(reader, ","))
            break;
    }
    expect(reader, "}");
    return is_sound ? g_steal_pointer(&object) : NULL;
}

char *cv_expression_ask_for_call(const char *tool, const char *arguments)
{
    return g_strdup_printf("[call the tool %s(%s) first: its result belongs here]", tool,
                           arguments);
}

static json_t *read_call(Reader *reader, const char *name)
{
    g_autoptr(json_t) arguments = read_items(reader, ")");
    const json_t *first = json_array_get(arguments, 0);
    g_autofree char *written = cv_value_text(first);
    g_autofree char *text = NULL;

    if (first && strcmp(name, "encodeURIComponent") == 0)
        text = g_uri_escape_string(written, NULL, FALSE);
    else if (arguments && reader->arguments && (!first || json_is_object(first)))
        text = cv_expression_ask_for_call(name, written);
    return text ? cv_json_text(text) : NULL;
}

static json_t *environment(void)
{
    g_auto(GStrv) names = g_listenv();
    json_t *variables = json_object();

    for (char **name = names; *name; name++)
        cv_json_set_text(variables, *name, g_getenv(*name));
    return variables;
}

static json_t *read_name(Reader *reader)
{
    bool is_negative = take_symbol(reader, "-");
    g_autofree char *word = read_word(reader);
    g_autofree char *literal = g_strconcat(is_negative ? "-" : "", word, NULL);

    if (take_symbol(reader, "("))
        return read_call(reader, word);
    /* `env` is valid only with a member: the whole environment must never be shown to a model. */
    if (strcmp(literal, "env") == 0 && (peek(reader) == '.' || peek(reader) == '['))
        return environment();
    if (strcmp(literal, "args") == 0)
        return json_incref(reader->arguments);
    if (strcmp(literal, "undefined") == 0)
        return json_null();
    return cv_json_parse(literal, strlen(literal), NULL);
}

static json_t *read_atom(Reader *reader)
{
    if (is_at_string(reader))
        return read_string(reader);
    if (take_symbol(reader, "["))
        return read_items(reader, "]");
    if (take_symbol(reader, "{"))
        return read_object(reader);
    if (!take_symbol(reader, "("))
        return read_name(reader);

    json_t *value = read_expression(reader);

    expect(reader, ")");
    return value;
}

static json_t *read_dotted(Reader *reader, const json_t *owner)
{
    g_autoptr(json_t) name = read_word_as_text(reader);

    if (!take_symbol(reader, "("))
        return cv_value_member(owner, name);

    g_autoptr(json_t) arguments = read_items(reader, ")");

    return cv_value_call_method(owner, json_string_value(name), arguments);
}

static json_t *read_indexed(Reader *reader, const json_t *owner)
{
    g_autoptr(json_t) key = read_expression(reader);

    expect(reader, "]");
    return cv_value_member(owner, key);
}

static json_t *read_members(Reader *reader)
{
    json_t *value = read_atom(reader);

    for (;;) {
        g_autoptr(json_t) owner = value;

        if (take_symbol(reader, ".") || take_symbol(reader, "?."))
            value = read_dotted(reader, owner);
        else if (take_symbol(reader, "["))
            value = read_indexed(reader, owner);
        else
            return g_steal_pointer(&owner);
    }
}

static json_t *read_negation(Reader *reader)
{
    size_t negations = 0;

    while (take_symbol(reader, "!"))
        negations++;

    g_autoptr(json_t) value = read_members(reader);

    if (!value || negations == 0)
        return g_steal_pointer(&value);
    return json_boolean(cv_value_is_true(value) == (negations % 2 == 0));
}

static const char *accept_operator(Reader *reader, size_t level)
{
    const char *const *symbol = operators[level];

    while (*symbol && !take_symbol(reader, *symbol))
        symbol++;
    return *symbol;
}

static json_t *read_operation(Reader *reader, size_t level)
{
    if (level == G_N_ELEMENTS(operators))
        return read_negation(reader);

    json_t *value = read_operation(reader, level + 1);
    const char *symbol = NULL;

    while ((symbol = accept_operator(reader, level))) {
        g_autoptr(json_t) left = value;
        g_autoptr(json_t) right = read_operation(reader, level + 1);

        value = cv_value_combine(left, symbol, right);
    }
    return value;
}

static json_t *read_choice(Reader *reader)
{
    g_autoptr(json_t) condition = read_operation(reader, 0);

    if (!take_symbol(reader, "?"))
        return g_steal_pointer(&condition);

    g_autoptr(json_t) if_true = read_expression(reader);

    expect(reader, ":");

    g_autoptr(json_t) if_false = read_expression(reader);

    if (!condition)
        return NULL;
    return json_incref(cv_value_is_true(condition) ? if_true : if_false);
}

static json_t *read_expression(Reader *reader)
{
    reader->nesting++;
    reader->is_broken |= reader->nesting > MAX_NESTING;

    json_t *value = reader->is_broken ? NULL : read_choice(reader);

    reader->nesting--;
    return value;
}

char *cv_expression_evaluate(const char *source, json_t *arguments, const char **end)
{
    Reader reader = {.at = source, .arguments = arguments};
    g_autoptr(json_t) value = read_expression(&reader);

    if (!value || json_is_object(value) || !take_symbol(&reader, "}"))
        return NULL;
    *end = reader.at;
    return cv_value_text(value);
}
