#include "base/process_facts.h"

#include <glib.h>
#include <string.h>

/* Returns the number after `label` in the file, or -1. */
static int64_t read_number(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;

    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
}

/* The file escapes line breaks in a process's name, so that cannot pass for this field. */
pid_t cv_process_parent(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)process);
    int64_t parent = read_number(path, "\nPPid:");

    return (pid_t)MAX(parent, 0);
}

/* The file of the whole process would include what its ended children have read. */
CvProcessReads cv_process_reads(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/io", (int)process, (int)process);

    return (CvProcessReads){read_number(path, "syscr:"), read_number(path, "rchar:")};
}
