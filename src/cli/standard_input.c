#include "cli/standard_input.h"

#include <sys/stat.h>

#include <glob.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MAX_INPUT_BYTES = 32 * 1024 * 1024,
    FIRST_BYTE_MS = 2000,
};

char *cv_standard_input_read(GError **error)
{
    g_autoptr(GString) text = cv_file_read_stream(stdin, "standard input", MAX_INPUT_BYTES, error);

    if (!text)
        return NULL;
    cv_file_apply_byte_order_mark(text);
    return g_strchomp(g_utf8_make_valid(text->str, (gssize)text->len));
}

/* As it is in a shell's pipeline, whose first command may take any time to print. */
static bool is_output_of_a_process(const struct stat *input)
{
    glob_t outputs = {0};
    bool is_found = false;

    glob("/proc/[0-9]*/fd/1", GLOB_NOSORT, NULL, &outputs);
    for (size_t i = 0; i < outputs.gl_pathc && !is_found; i++) {
        struct stat output;

        is_found = stat(outputs.gl_pathv[i], &output) == 0 && output.st_dev == input->st_dev &&
                   output.st_ino == input->st_ino;
    }
    globfree(&outputs);
    return is_found;
}

static bool becomes_readable(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) > 0;
}

bool cv_standard_input_is_offered(void)
{
    struct stat input;

    if (fstat(STDIN_FILENO, &input) != 0)
        return false;
    /* A file of which a part has been read belongs to a loop such as `while read`. */
    if (S_ISREG(input.st_mode))
        return lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    if (!S_ISFIFO(input.st_mode) && !S_ISSOCK(input.st_mode))
        return false;
    if (becomes_readable(FIRST_BYTE_MS))
        return true;
    if (S_ISFIFO(input.st_mode) && is_output_of_a_process(&input)) {
        fputs("covey: waiting for standard input\n", stderr);
        return true;
    }
    if (becomes_readable(0))
        return true;
    fputs("covey: warning: standard input is open but silent, and is left out; to wait for it, "
          "give --attach -\n",
          stderr);
    return false;
}
