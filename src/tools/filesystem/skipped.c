#include "tools/filesystem/skipped.h"

#include "base/text.h"

enum {
    MAX_NAMES = 5,
    MAX_NAME_CHARACTERS = 300, /* a path above the working directory is absolute */
};

void cv_skipped_add(CvSkipped *skipped, const char *name)
{
    if (++skipped->count > MAX_NAMES)
        return;

    g_autofree char *line = cv_text_one_line(name, MAX_NAME_CHARACTERS);

    if (skipped->names)
        g_string_append_printf(skipped->names, ", %s", line);
    else
        skipped->names = g_string_new(line);
}

void cv_skipped_report(CvSkipped *skipped, GString *notes, const char *noun, const char *reason)
{
    g_autoptr(GString) names = g_steal_pointer(&skipped->names);

    if (names)
        g_string_append_printf(notes, "[Skipped %zu %s%s %s: %s%s]\n", skipped->count, noun,
                               cv_plural(skipped->count), reason, names->str,
                               skipped->count > MAX_NAMES ? ", …" : "");
}
