#include "cli/run/input_origin.h"

#include <glib.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process_facts.h"

bool cv_input_is_at(const char *path)
{
    struct stat own;
    struct stat other;

    return fstat(STDIN_FILENO, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static bool shares_input(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/0", (int)process);

    return cv_input_is_at(path);
}

/* A script's process has the script's name, so this goes by the program. */
static bool is_shell(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", (int)process);
    g_autofree char *program = g_file_read_link(path, NULL);

    return program &&
           g_regex_match_simple("/((a|ba|da|fi|m?k|z)?sh|ksh93|busybox)( \\(deleted\\))?$", program,
                                G_REGEX_RAW, 0);
}

/* The subshell of a pipeline starts with no reads, and `read` takes a pipe a byte at a time. */
CvInputReader cv_input_reader(void)
{
    CvInputReader reader = CV_INPUT_FOR_COVEY;

    for (pid_t above = getppid(); shares_input(above); above = cv_process_parent(above)) {
        CvProcessReads reads = cv_process_reads(above);

        if (!is_shell(above) || reads.calls == 0)
            continue;
        if (reads.calls > 0 && reads.calls == reads.bytes)
            return CV_INPUT_FOR_LOOP;
        reader = CV_INPUT_FOR_EITHER;
    }
    return reader;
}

static bool is_output_of_a_process(void)
{
    glob_t outputs = {0};
    bool is_found = false;

    glob("/proc/[0-9]*/fd/1", GLOB_NOSORT, NULL, &outputs);
    for (size_t i = 0; i < outputs.gl_pathc && !is_found; i++)
        is_found = cv_input_is_at(outputs.gl_pathv[i]);
    globfree(&outputs);
    return is_found;
}

/* A shell makes a pipe only for a command, which cannot be seen if it is another user's. */
bool cv_input_has_producer(void)
{
    pid_t maker = getppid();

    while (shares_input(maker))
        maker = cv_process_parent(maker);
    return is_shell(maker) || is_output_of_a_process();
}
