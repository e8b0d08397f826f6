#include "cli/run/input_origin.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/os.h"

bool cv_input_is_at(const char *path)
{
    struct stat own;
    struct stat other;

    return fstat(STDIN_FILENO, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

/* Returns whether `descriptor` of the process leads to the input of covey. */
static bool holds_input(pid_t process, int descriptor)
{
    g_autofree char *path = cv_os_descriptor_path(process, descriptor);

    return cv_input_is_at(path);
}

/* Check the executable, since the process of a script has the script's name. */
static bool is_shell(pid_t process)
{
    g_autofree char *program = process > 0 ? cv_os_program_of(process) : NULL;

    return program &&
           g_regex_match_simple("/((a|ba|da|fi|m?k|z)?sh|ksh93|busybox)( \\(deleted\\))?$", program,
                                G_REGEX_RAW, 0);
}

/* The subshell of a pipeline starts with no reads, and `read` takes a pipe a byte at a time. */
CvInputReader cv_input_reader(void)
{
    CvInputReader reader = CV_INPUT_FOR_COVEY;

    for (pid_t above = getppid(); holds_input(above, STDIN_FILENO);
         above = cv_os_parent_of(above)) {
        CvProcessReads reads = cv_os_reads_of(above);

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
    g_autoptr(GArray) processes = cv_os_processes();

    for (guint i = 0; processes && i < processes->len; i++) {
        if (holds_input(g_array_index(processes, pid_t, i), STDOUT_FILENO))
            return true;
    }
    return false;
}

/* A shell makes a pipe only for a command. That command is hidden if another user runs it. */
bool cv_input_has_producer(void)
{
    pid_t maker = getppid();

    while (holds_input(maker, STDIN_FILENO))
        maker = cv_os_parent_of(maker);
    return is_shell(maker) || is_output_of_a_process();
}
