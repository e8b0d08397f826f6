#include "policy/shell_line.h"

#include <string.h>

enum {
    MAX_DEPTH = 32
};

static const char name_characters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

/* The words that start a group of commands, all of which have the same input. */
static const char *const group_starts[] = {"{", "case", "for", "if", "until", "while", NULL};

/* These characters end an unquoted word. */
static const char word_ends[] = " \t\n;&|<>()";

typedef enum {
    BACKSLASH_IS_TEXT,
    BACKSLASH_ESCAPES, /* it protects the next character */
} Backslash;

typedef struct {
    CvShellLine *line;
    const char *at;
    int depth;
    GPtrArray *here_documents; /* the end markers of those that start on the next line */
    CvWordKind kind;           /* of the current word */
    size_t wildcards;          /* in the current word, outside quotes */
    bool is_read_again;        /* the shell evaluates the present word once its quotes are gone */
    bool is_after_pipe;        /* no command has been read since a "|" */
    bool has_piped_group;      /* a "|" has led to a group, whose end is not looked for */
} Parser;

static void read_commands(Parser *parser, char closer);
static void parse_text(CvShellLine *line, const char *text, int depth);

static void free_command(void *data)
{
    CvShellCommand *command = data;

    g_free(command->text);
    g_ptr_array_unref(command->words);
    g_array_unref(command->kinds);
    g_free(command);
}

static bool skip(Parser *parser, const char *text)
{
    bool found = strncmp(parser->at, text, strlen(text)) == 0;

    parser->at += found ? strlen(text) : 0;
    return found;
}

/* Reads up to and past `closer`. */
static void read_until(Parser *parser, char closer, Backslash backslash, GString *out)
{
    while (*parser->at && *parser->at != closer) {
        if (backslash == BACKSLASH_ESCAPES && parser->at[0] == '\\' && parser->at[1])
            parser->at++;
        g_string_append_c(out, *parser->at++);
    }
    if (*parser->at)
        parser->at++;
    else
        parser->line->is_opaque = true; /* it is never closed */
}

static void read_nested(Parser *parser)
{
    parser->line->is_opaque = true;
    parser->depth++;
    read_commands(parser, ')');
    parser->depth--;
}

static void read_backquotes(Parser *parser)
{
    g_autoptr(GString) inner = g_string_new(NULL);

    parser->line->is_opaque = true;
    read_until(parser, '`', BACKSLASH_ESCAPES, inner);
    parse_text(parser->line, inner->str, parser->depth + 1);
}

/* zsh needs no braces for a flag, a subscript or a modifier: $~a, $a[1] and $a:h. Its names may
 * have any letters. `next` is just past the dollar. */
static bool is_zsh_form(const char *next)
{
    if (*next && strchr("~=^+", *next))
        return true;

    const char *end = next + (*next && strchr("#$?!@*-", *next));

    end += strspn(end, name_characters);
    end += *end == ':';
    /* A line continuation could hide any of these, or the opening of a substitution. */
    return *end == '[' || (guchar)*end >= 0x80 || (end[0] == '\\' && end[1] == '\n') ||
           (end[-1] == ':' && g_ascii_isalpha(*end));
}

/* Only $NAME and ${NAME} are harmless: the other forms can assign, or run what they hold. */
static void read_dollar(Parser *parser, GString *word)
{
    const char *next = parser->at;

    parser->line->has_expansion = true;
    if (skip(parser, "(")) {
        read_nested(parser);
        return;
    }
    if (*next == '{')
        parser->line->is_opaque |= next[1 + strspn(next + 1, name_characters)] != '}';
    parser->is_read_again |= is_zsh_form(next);
    g_string_append_c(word, '$');
}

/* No shell expands the dollar in "end$" or "a$|b". Outside quotes, $"..." is a translation. */
static bool is_plain_dollar(const char *at, bool is_quoted)
{
    return at[0] == '$' && (!at[1] || strchr(is_quoted ? " \")|" : " ", at[1]) ||
                            (is_quoted && at[1] == '\\' && at[2] && strchr("|)", at[2])));
}

/* Reads what means the same inside double quotes and outside. Returns false for other text. */
static bool read_expansion(Parser *parser, GString *word)
{
    if (skip(parser, "$"))
        read_dollar(parser, word);
    else if (skip(parser, "`"))
        read_backquotes(parser);
    else
        return skip(parser, "\\\n");
    parser->kind = CV_WORD_COMPUTED;
    return true;
}

static void read_double_quotes(Parser *parser, GString *word)
{
    while (*parser->at && *parser->at != '"') {
        if (!is_plain_dollar(parser->at, true) && read_expansion(parser, word))
            continue;
        if (parser->at[0] == '\\' && parser->at[1] && strchr("$`\"\\", parser->at[1]))
            parser->at++;
        g_string_append_c(word, *parser->at++);
    }
    parser->line->is_opaque |= !skip(parser, "\"");
}

static void read_plain_character(Parser *parser, GString *word)
{
    parser->line->has_expansion |= strchr("*?[{", *parser->at) != NULL;
    if (*parser->at == '{')
        parser->kind = CV_WORD_COMPUTED;
    parser->wildcards += strchr("*?[", *parser->at) != NULL;
    if (parser->at[0] == '\\' && parser->at[1])
        parser->at++;
    g_string_append_c(word, *parser->at++);
}

/* Parses a word that the shell evaluates after it removes the quotes. Those quotes do not keep a
 * substitution in the word from running. */
static void read_again(Parser *parser, const char *word)
{
    const char *substitution = strstr(word, "$(");
    const char *backquote = strchr(word, '`');

    parser->line->is_opaque = true;
    if (!substitution || (backquote && backquote < substitution))
        substitution = backquote;
    if (substitution)
        parse_text(parser->line, substitution, parser->depth + 1);
}

static size_t count_wildcards(const char *word)
{
    size_t count = 0;

    for (; *word; word++)
        count += strchr("*?[", *word) != NULL;
    return count;
}

static char *read_word(Parser *parser)
{
    GString *word = g_string_new(NULL);

    parser->kind = CV_WORD_PLAIN;
    parser->wildcards = 0;
    while (*parser->at && !strchr(word_ends, *parser->at)) {
        if (skip(parser, "$'")) {
            parser->line->is_opaque = true; /* shells disagree on where it ends */
            read_until(parser, '\'', BACKSLASH_ESCAPES, word);
        } else if (skip(parser, "'")) {
            read_until(parser, '\'', BACKSLASH_IS_TEXT, word);
        } else if (skip(parser, "\"")) {
            read_double_quotes(parser, word);
        } else if (is_plain_dollar(parser->at, false) || !read_expansion(parser, word)) {
            read_plain_character(parser, word);
        }
    }
    if (parser->kind == CV_WORD_PLAIN && parser->wildcards > 0)
        parser->kind =
            parser->wildcards == count_wildcards(word->str) ? CV_WORD_WILDCARD : CV_WORD_COMPUTED;
    /* In {name}>file, bash assigns to the name, which may have a subscript. */
    if (parser->is_read_again || (word->str[0] == '{' && strspn(parser->at, "<>") > 0))
        read_again(parser, word->str);
    parser->is_read_again = false;
    return g_string_free(word, FALSE);
}

static void skip_blanks(Parser *parser)
{
    do
        parser->at += strspn(parser->at, " \t");
    while (skip(parser, "\\\n"));
}

/* Reads a redirection if one starts here. Only those that touch no real file are harmless. */
static bool read_redirection(Parser *parser)
{
    const char *symbol = parser->at + strspn(parser->at, "0123456789");

    if (*symbol != '<' && *symbol != '>')
        return false;
    parser->at = symbol;

    bool is_here_string = skip(parser, "<<<");
    bool is_here_document = !is_here_string && (skip(parser, "<<-") || skip(parser, "<<"));
    bool is_duplication = skip(parser, ">&") || skip(parser, "<&");

    skip(parser, ">|");
    parser->at += strspn(parser->at, "<>");
    skip_blanks(parser);

    g_autofree char *target = read_word(parser);
    bool is_descriptor = is_duplication && strlen(target) == 1 && strchr("012-", target[0]);
    bool is_file = !is_descriptor && strcmp(target, "/dev/null") != 0;

    parser->line->is_opaque |= is_here_document || is_file;
    /* bash expands the name after >& twice. */
    if (is_duplication && is_file)
        read_again(parser, target);
    if (is_here_document)
        g_ptr_array_add(parser->here_documents, g_steal_pointer(&target));
    else if (is_file && !is_here_string)
        g_ptr_array_add(*symbol == '<' ? parser->line->inputs : parser->line->outputs,
                        g_steal_pointer(&target));
    return true;
}

/* The text may be fed to a shell, or hold substitutions, so each line is read as commands. Each
 * is read alone, so that an apostrophe in it cannot hide what follows. */
static void read_here_documents(Parser *parser)
{
    for (guint i = 0; i < parser->here_documents->len && *parser->at;) {
        g_autofree char *text = g_strndup(parser->at, strcspn(parser->at, "\n"));

        parser->at += strlen(text);
        skip(parser, "\n");
        if (strcmp(text + strspn(text, "\t"), parser->here_documents->pdata[i]) == 0)
            i++;
        else
            parse_text(parser->line, text, parser->depth + 1);
    }
    g_ptr_array_set_size(parser->here_documents, 0);
}

/* `words` are those of the command that has just been read. */
static bool starts_group(const Parser *parser, const GPtrArray *words)
{
    if (words->len == 0)
        return *parser->at == '(';
    return g_strv_contains(group_starts, words->pdata[0]);
}

/* Reads up to a separator, a parenthesis or a comment. */
static void read_command(Parser *parser)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(CvWordKind));
    g_autoptr(GString) text = g_string_new(NULL);
    /* Copy these now, as a substitution among the words would clear them. */
    bool is_piped = parser->is_after_pipe || parser->has_piped_group;

    for (skip_blanks(parser); *parser->at && !strchr("\n;&|()#", *parser->at);
         skip_blanks(parser)) {
        const char *start = parser->at;

        if (read_redirection(parser))
            continue;
        g_ptr_array_add(words, read_word(parser));
        g_array_append_val(kinds, parser->kind);
        g_string_append(text, text->len ? " " : "");
        g_string_append_len(text, start, parser->at - start);
    }
    if (is_piped && starts_group(parser, words))
        parser->has_piped_group = true;
    if (words->len == 0)
        return;

    CvShellCommand command = {g_strdup(text->str), g_steal_pointer(&words), g_steal_pointer(&kinds),
                              is_piped};

    parser->is_after_pipe = false;
    g_ptr_array_add(parser->line->commands, g_memdup2(&command, sizeof command));
}

static void read_commands(Parser *parser, char closer)
{
    if (parser->depth > MAX_DEPTH) {
        parser->line->is_too_deep = true;
        parser->at += strlen(parser->at);
        return;
    }
    for (read_command(parser); *parser->at; read_command(parser)) {
        char separator = *parser->at++;

        if (separator == closer)
            return;
        if (separator == '#')
            parser->at += strcspn(parser->at, "\n");
        else if (separator == '\n')
            read_here_documents(parser);
        else if (separator == '|')
            parser->is_after_pipe = !skip(parser, "|");
        else if (separator == '(')
            read_nested(parser);
        else if (separator == ')')
            parser->line->is_opaque = true;
    }
}

static void parse_text(CvShellLine *line, const char *text, int depth)
{
    g_autoptr(GPtrArray) here_documents = g_ptr_array_new_with_free_func(g_free);
    Parser parser = {.line = line, .at = text, .depth = depth, .here_documents = here_documents};

    read_commands(&parser, '\0');
}

CvShellLine *cv_shell_line_parse(const char *text)
{
    CvShellLine *line = g_new0(CvShellLine, 1);

    line->commands = g_ptr_array_new_with_free_func(free_command);
    line->inputs = g_ptr_array_new_with_free_func(g_free);
    line->outputs = g_ptr_array_new_with_free_func(g_free);
    parse_text(line, text, 0);
    return line;
}

void cv_shell_line_free(CvShellLine *line)
{
    g_ptr_array_unref(line->commands);
    g_ptr_array_unref(line->inputs);
    g_ptr_array_unref(line->outputs);
    g_free(line);
}
