/* What `covey --help` or `covey COMMAND --help` prints, taken apart. The man page and completion
 * are made from it, so a new command or flag is in both as soon as it is in the help. */
#pragma once

#include <glib.h>

/* A flag or a command. Every member may be empty, but not NULL. */
typedef struct {
    char *name; /* with its dashes */
    char *short_name;
    char *value; /* such as FILE or deny|ask */
    char *description;
} CvHelpEntry;

typedef struct {
    char **paragraphs;
    const char *usage;   /* one of them, or empty */
    GPtrArray *flags;    /* of CvHelpEntry, as is the next */
    GPtrArray *commands; /* the words that may come next, from a list or from the usage */
} CvHelpPage;

/* Returns the owned help of `command`, or for NULL that of covey. Runs covey, and blocks. */
CvHelpPage *cv_help_page_read(const char *command, GError **error);

/* Returns an owned array of the CvHelpEntry that a paragraph lists under its heading. */
GPtrArray *cv_help_entries(const char *paragraph);

/* Returns the borrowed entry with that long or short name, or NULL. */
const CvHelpEntry *cv_help_find(const GPtrArray *entries, const char *name);

void cv_help_page_free(CvHelpPage *page);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvHelpPage, cv_help_page_free)
