#include "policy/safe_commands.h"

#include <string.h>

typedef struct {
    const char *program;
    const char *subcommand;
    CvShows shows;
    /* A regular expression for arguments that write, run something, or read unknown files. */
    const char *unsafe_word;
    const char *text_letters; /* the short options whose value is not a file */
    const char *file_letters; /* the short options whose value is a file */
} SafeCommand;

static const char unsafe_git_word[] = "^--(ou|ext|textc|subm|stdin)";

static const SafeCommand safe_commands[] = {
    {"basename", .shows = CV_SHOWS_NOTHING},
    {"cat", .shows = CV_SHOWS_FILES},
    {"cut", .shows = CV_SHOWS_FILES, .text_letters = "bcdf"},
    {"df", .shows = CV_SHOWS_NOTHING},
    {"diff", .shows = CV_SHOWS_TREES, .text_letters = "CDFILSUWx", .file_letters = "X"},
    {"dirname", .shows = CV_SHOWS_NOTHING},
    {"du", .shows = CV_SHOWS_NAMES, .unsafe_word = "^-\\w*L|^--(f|der)"},
    {"echo", .shows = CV_SHOWS_NOTHING},
    {"find", .shows = CV_SHOWS_NAMES,
     .unsafe_word = "^-(exec|ok|delete|fprint|fls|files0|follow|L)"},
    {"git", "blame", CV_SHOWS_FILES, unsafe_git_word, "L", "S"},
    {"git", "diff", CV_SHOWS_PATCHES, unsafe_git_word, "GIS", "O"},
    {"git", "log", CV_SHOWS_PATCHES, unsafe_git_word, "GISn", "LO"},
    {"git", "ls-files", .shows = CV_SHOWS_NAMES},
    {"git", "rev-parse", .shows = CV_SHOWS_NAMES},
    {"git", "show", CV_SHOWS_PATCHES, unsafe_git_word, "GISn", "LO"},
    {"git", "status", .shows = CV_SHOWS_NAMES, .unsafe_word = "^-\\w*v|^--v"},
    {"grep", .shows = CV_SHOWS_FILES, .text_letters = "ABCDXdem", .file_letters = "f"},
    {"head", .shows = CV_SHOWS_FILES},
    {"id", .shows = CV_SHOWS_NOTHING},
    {"ls", .shows = CV_SHOWS_NAMES, .unsafe_word = "^-\\w*L|^--der"},
    {"pwd", .shows = CV_SHOWS_NOTHING},
    {"realpath", .shows = CV_SHOWS_NAMES},
    {"rg", NULL, CV_SHOWS_TREES, "^--(pre|hostname-bin)", "ABCEMTdegjmrt", "f"},
    {"stat", .shows = CV_SHOWS_NAMES},
    {"tail", .shows = CV_SHOWS_FILES},
    {"uname", .shows = CV_SHOWS_NOTHING},
    {"wc", .shows = CV_SHOWS_FILES, .unsafe_word = "^--f"},
    {"which", .shows = CV_SHOWS_NOTHING},
    {"whoami", .shows = CV_SHOWS_NOTHING},
};

/* Long options whose value is not a file, and may be the next word. */
static const char text_option[] =
    "^--((after-|before-)?context|max-(count|depth|columns)|include|exclude|exclude-dir|glob|type|"
    "type-not|regexp|sort|(output-)?delimiter|grep|author|since|until)$";

static const char ripgrep_text_option[] = "^--(colors?|max-filesize|threads|encoding|sortr)$";

/* Long options of grep and rg that take no next word, and do not widen the search. */
static const char plain_search_option[] =
    "^--(line-(number|regexp|buffered)|(ignore|smart)-case|case-sensitive|(word|extended|perl)-"
    "regexp|"
    "fixed-strings|invert-match|only-matching|count|files-with(-matches|out-match)|colou?r(=.*)?|"
    "(no-|with-)(filename|messages)|(no-)?heading|text|quiet|column|json|multiline|pcre2|"
    "binary-files=.*)$";

/* The options with which git shows no line of a file, and those of them that replace its patch. */
static const char plain_git_option[] =
    "^(-\\d+|-n\\d*|-s|--(oneline|(short|num)?stat|name-(only|status)|no-patch|graph|decorate|all|"
    "reverse|(no-)?merges|first-parent|follow|cached|staged|(no-)?color|abbrev-commit|format|"
    "pretty|since|until|author|grep|date|max-count)(=.*)?)$";
static const char git_summary_option[] = "^(-s|--((short|num)?stat|name-(only|status)|no-patch))$";

/* The variables that echo may expand. Any other could hold a secret. */
static const char plain_variables[] =
    "^([^${]|\\$(HOME|LANG|PATH|PWD|SHELL|USER)\\b|\\$\\{(HOME|LANG|PATH|PWD|SHELL|USER)\\})*$";

static bool matches(const char *expression, const char *word)
{
    return g_regex_match_simple(expression, word, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static const SafeCommand *find_command(const GPtrArray *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(safe_commands); i++) {
        const SafeCommand *safe = &safe_commands[i];

        if (strcmp(words->pdata[0], safe->program) != 0)
            continue;
        if (!safe->subcommand || (words->len > 1 && strcmp(words->pdata[1], safe->subcommand) == 0))
            return safe;
    }
    return NULL;
}

static bool is_safe_word(const SafeCommand *safe, const char *word, CvWordKind kind)
{
    if (safe->unsafe_word && matches(safe->unsafe_word, word))
        return false;
    switch (kind) {
    case CV_WORD_PLAIN:
        /* The shell expands ~user, ~+ and ~-. */
        return !matches("^~[^/]", word);
    case CV_WORD_WILDCARD:
        /* Shells differ on these patterns, and a file's name could spell an unsafe option. */
        return !matches("\\*\\*|\\[\\^|\\\\|^~[^/]", word) &&
               (!safe->unsafe_word || !matches("^(-[^=]*)?[*?[]", word) ||
                matches("^(du|ls|wc)$", safe->program));
    case CV_WORD_COMPUTED:
        if (strcmp(safe->program, "echo") == 0)
            return matches(plain_variables, word) && !strpbrk(word, "*?[");
        return matches("^--(include|exclude|exclude-dir)=[^$]*$", word);
    }
    g_assert_not_reached();
}

bool cv_shell_command_is_safe(const CvShellCommand *command)
{
    const SafeCommand *safe = find_command(command->words);

    for (guint i = 1; safe && i < command->words->len; i++) {
        if (!is_safe_word(safe, command->words->pdata[i],
                          g_array_index(command->kinds, CvWordKind, i)))
            return false;
    }
    return safe != NULL;
}

bool cv_shell_line_is_safe(const char *text)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);

    return !strpbrk(text, ";&<>\n") && !line->is_opaque && line->commands->len == 1 &&
           cv_shell_command_is_safe(line->commands->pdata[0]);
}

typedef struct {
    const SafeCommand *safe;
    const GPtrArray *words;
    guint at;
    CvReading *reading;
    GPtrArray *operands; /* borrowed words */
    bool is_search;
    bool has_pattern; /* an option gives it, so no operand does */
    bool is_unsure;   /* a search has an option that covey does not know */
    bool has_patch_option;
    bool has_summary_option;
} Parser;

static void add_path(Parser *parser, const char *path)
{
    g_ptr_array_add(parser->reading->paths, g_strdup(path));
}

static const char *take_word(Parser *parser)
{
    return parser->at < parser->words->len ? parser->words->pdata[parser->at++] : "";
}

static void add_filter(Parser *parser, const char *pattern, CvNameFilter filter)
{
    filter.pattern = g_strdup(pattern);
    g_array_append_val(parser->reading->filters, filter);
}

/* Only the part of a pattern that matches the file's own name counts. If that part is more complex
 * than one choice in braces, it is taken to match any name. */
static void add_inclusion(Parser *parser, const char *written)
{
    CvNameFilter filter = {.includes = true, .is_for_files = true};
    const char *slash = strrchr(written, '/');
    const char *pattern = written;

    if (slash)
        pattern = slash[1] && !matches("[{[\\\\].*/", written) ? slash + 1 : "*";

    g_auto(GStrv) parts = g_strsplit_set(pattern, "{}", -1);

    /* rg searches what it is told to include, even if that is hidden or ignored. */
    parser->reading->skips_hidden = parser->reading->skips_ignored = false;
    add_filter(parser, pattern, filter);
    if (g_strv_length(parts) == 3 && !strstr(pattern, "..")) {
        g_auto(GStrv) choices = g_strsplit(parts[1], ",", -1);

        for (char **choice = choices; *choice; choice++) {
            g_autofree char *chosen = g_strconcat(parts[0], *choice, parts[2], NULL);

            add_filter(parser, chosen, filter);
        }
    } else if (g_strv_length(parts) != 1) {
        add_filter(parser, "*", filter);
    }
}

/* `name` is an option of grep or rg without its dashes. `value` is NULL if it takes none. */
static void note_search_option(Parser *parser, const char *name, const char *value)
{
    CvReading *reading = parser->reading;
    bool is_grep = strcmp(parser->safe->program, "grep") == 0;

    parser->has_pattern |= matches("^(e|f|regexp|file|files)$", name);
    reading->follows_links |= matches(is_grep ? "^R$" : "^L$", name);
    reading->skips_hidden &= !matches("^(u|\\.|t|type|hidden)$", name);
    reading->skips_ignored &= strcmp(name, "u") != 0;
    if (is_grep && matches("^(r|R|d|recursive)$", name))
        reading->shows = CV_SHOWS_TREES;
    else if (!is_grep && !parser->is_unsure && strcmp(name, "files") == 0)
        reading->shows = CV_SHOWS_NAMES;
    else if (value && matches("^(g|glob)$", name) && value[0] == '!')
        add_filter(parser, value + 1, (CvNameFilter){.is_for_files = true, .is_for_folders = true});
    else if (value && matches("^(g|glob|include)$", name))
        add_inclusion(parser, value);
    else if (value && strcmp(name, "exclude") == 0)
        add_filter(parser, value, (CvNameFilter){.is_for_files = true});
    else if (value && strcmp(name, "exclude-dir") == 0)
        add_filter(parser, value, (CvNameFilter){.is_for_folders = true});
}

static void read_long_option(Parser *parser, const char *word)
{
    g_autofree char *option = g_strndup(word, strcspn(word, "="));
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    bool is_text = matches(text_option, option) || (strcmp(parser->safe->program, "rg") == 0 &&
                                                    matches(ripgrep_text_option, option));

    if (is_text && !value && (parser->is_search || parser->reading->is_git))
        value = take_word(parser);
    if (value && !is_text && !matches("^--(format|pretty|date)$", option))
        add_path(parser, value);
    if (!parser->is_search)
        return;
    note_search_option(parser, option + strlen("--"), value);
    if (is_text || matches(plain_search_option, word) ||
        matches("^--(recursive|hidden|files)$", word))
        return;
    parser->is_unsure = true;
    /* grep accepts any prefix of --recursive, --dereference-recursive and --directories. */
    if (parser->reading->shows == CV_SHOWS_NAMES || matches("^--[dr]", word))
        parser->reading->shows = CV_SHOWS_TREES;
}

static void read_short_options(Parser *parser, const char *word)
{
    const SafeCommand *safe = parser->safe;
    const char *value = NULL;

    for (const char *letter = word + 1; *letter && !value; letter++) {
        bool takes_file = safe->file_letters && strchr(safe->file_letters, *letter);

        if (takes_file || (safe->text_letters && strchr(safe->text_letters, *letter)))
            value = letter[1] ? letter + 1 : take_word(parser);
        if (takes_file)
            add_path(parser, value);
        if (parser->is_search)
            note_search_option(parser, (char[]){*letter, '\0'}, value);
    }
}

/* Returns how many operands come before "--". */
static guint read_words(Parser *parser)
{
    guint before_dashes = G_MAXUINT;

    while (parser->at < parser->words->len) {
        const char *word = take_word(parser);

        if (before_dashes != G_MAXUINT || word[0] != '-' || !word[1]) {
            g_ptr_array_add(parser->operands, (char *)word);
        } else if (strcmp(word, "--") == 0) {
            before_dashes = parser->operands->len;
        } else {
            parser->has_patch_option |= !matches(plain_git_option, word);
            parser->has_summary_option |= matches(git_summary_option, word);
            (word[1] == '-' ? read_long_option : read_short_options)(parser, word);
        }
    }
    return MIN(before_dashes, parser->operands->len);
}

static void finish_search(Parser *parser)
{
    CvReading *reading = parser->reading;

    if (parser->is_unsure) {
        reading->follows_links = true;
        reading->skips_hidden = reading->skips_ignored = false;
        g_array_set_size(reading->filters, 0);
    } else if (!parser->has_pattern && parser->operands->len > 0) {
        g_ptr_array_remove_index(parser->operands, 0);
    }
    reading->prefers_input = strcmp(parser->safe->program, "rg") == 0 && !parser->is_unsure &&
                             parser->operands->len == 0 && reading->paths->len == 0;
    if (reading->shows != CV_SHOWS_FILES && (parser->is_unsure || parser->operands->len == 0))
        add_path(parser, ".");
}

/* git show prints a file that is named by its hash, or as REVISION:PATH, whatever its options. */
static bool shows_no_patch(const Parser *parser)
{
    const char *subcommand = parser->safe->subcommand;

    return !parser->has_patch_option &&
           (strcmp(subcommand, "log") == 0 ||
            (strcmp(subcommand, "diff") == 0 && parser->has_summary_option));
}

static void clear_filter(void *filter)
{
    g_free(((CvNameFilter *)filter)->pattern);
}

CvReading *cv_reading_new(const GPtrArray *words)
{
    const SafeCommand *safe = find_command(words);

    if (!safe)
        return NULL;

    bool is_ripgrep = strcmp(safe->program, "rg") == 0;
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    CvReading *reading = g_new(CvReading, 1);
    Parser parser = {.safe = safe,
                     .words = words,
                     .at = safe->subcommand ? 2 : 1,
                     .reading = reading,
                     .operands = operands,
                     .is_search = is_ripgrep || strcmp(safe->program, "grep") == 0};

    *reading = (CvReading){.shows = safe->shows,
                           .is_git = safe->subcommand != NULL,
                           .paths = g_ptr_array_new_with_free_func(g_free),
                           .filters = g_array_new(FALSE, FALSE, sizeof(CvNameFilter)),
                           .follows_links = !parser.is_search,
                           .skips_hidden = is_ripgrep,
                           .skips_ignored = is_ripgrep};
    g_array_set_clear_func(reading->filters, clear_filter);
    reading->revisions = read_words(&parser);
    reading->revisions += reading->paths->len;
    if (parser.is_search)
        finish_search(&parser);
    if (reading->shows == CV_SHOWS_PATCHES && shows_no_patch(&parser))
        reading->shows = CV_SHOWS_NAMES;
    for (guint i = 0; i < operands->len; i++)
        add_path(&parser, operands->pdata[i]);
    return reading;
}

void cv_reading_free(CvReading *reading)
{
    g_ptr_array_unref(reading->paths);
    g_array_unref(reading->filters);
    g_free(reading);
}
