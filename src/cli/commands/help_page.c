#include "cli/commands/help_page.h"

#include <string.h>

/* As in "  -a, --agent NAME  What it does", where the text may also start the next line. */
static const char entry_pattern[] = "^  (?:(?<short>-\\w), )?(?<name>[-a-z][-\\w]*)"
                                    "(?: (?<value>\\S+(?: \\S+)*))?(?:  +| ?\\n +)(?<text>\\S.*)";

/* As in "covey sessions [list|delete]". */
static const char word_pattern[] = "(?:covey [a-z]+ \\[?|\\G\\|)([a-z][-a-z]*)";

static void free_entry(void *data)
{
    g_autofree CvHelpEntry *entry = data;

    g_free(entry->name);
    g_free(entry->short_name);
    g_free(entry->value);
    g_free(entry->description);
}

static void add_entry(GPtrArray *entries, CvHelpEntry entry)
{
    g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
}

GPtrArray *cv_help_entries(const char *paragraph)
{
    g_autoptr(GRegex) pattern = g_regex_new(entry_pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);

    for (g_regex_match(pattern, paragraph, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        add_entry(entries, (CvHelpEntry){.name = g_match_info_fetch_named(match, "name"),
                                         .short_name = g_match_info_fetch_named(match, "short"),
                                         .value = g_match_info_fetch_named(match, "value"),
                                         .description = g_match_info_fetch_named(match, "text")});
    return entries;
}

const CvHelpEntry *cv_help_find(const GPtrArray *entries, const char *name)
{
    for (guint i = 0; *name && i < entries->len; i++) {
        const CvHelpEntry *entry = entries->pdata[i];

        if (strcmp(entry->name, name) == 0 || strcmp(entry->short_name, name) == 0)
            return entry;
    }
    return NULL;
}

static void add_usage_words(CvHelpPage *page)
{
    g_autoptr(GRegex) pattern = g_regex_new(word_pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(pattern, page->usage, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);

        if (!cv_help_find(page->commands, word))
            add_entry(page->commands,
                      (CvHelpEntry){g_strdup(word), g_strdup(""), g_strdup(""), g_strdup("")});
    }
}

static CvHelpPage *parse(const char *text)
{
    CvHelpPage *page = g_new(CvHelpPage, 1);

    *page = (CvHelpPage){.paragraphs = g_strsplit(text, "\n\n", 0),
                         .usage = "",
                         .flags = g_ptr_array_new_with_free_func(free_entry),
                         .commands = g_ptr_array_new_with_free_func(free_entry)};
    for (char **paragraph = page->paragraphs; *paragraph; paragraph++) {
        g_strstrip(*paragraph);
        if (g_str_has_prefix(*paragraph, "Usage:"))
            page->usage = *paragraph;
        else if (g_str_has_prefix(*paragraph, "Flags:"))
            g_ptr_array_extend_and_steal(page->flags, cv_help_entries(*paragraph));
        else
            g_ptr_array_extend_and_steal(page->commands, cv_help_entries(*paragraph));
    }
    add_usage_words(page);
    return page;
}

CvHelpPage *cv_help_page_read(const char *command, GError **error)
{
    const char *arguments[] = {"/proc/self/exe", command ? command : "help", "--help", NULL};
    g_autofree char *text = NULL;
    int status = 0;

    if (!g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text,
                      NULL, &status, error) ||
        !g_spawn_check_wait_status(status, error)) {
        g_prefix_error(error, "cannot read 'covey %s --help': ", arguments[1]);
        return NULL;
    }
    return parse(text);
}

void cv_help_page_free(CvHelpPage *page)
{
    g_strfreev(page->paragraphs);
    g_ptr_array_unref(page->flags);
    g_ptr_array_unref(page->commands);
    g_free(page);
}
