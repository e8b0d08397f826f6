#include "cli/run/standard_input.h"

#include <sys/stat.h>

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/run/input_origin.h"

enum {
    MAX_INPUT_BYTES = 32 * 1024 * 1024,
    FIRST_BYTE_MS = 2000,
};

static bool was_left_out;

char *cv_standard_input_read(GError **error)
{
    g_autoptr(GString) text = cv_file_read_stream(stdin, "standard input", MAX_INPUT_BYTES, error);

    if (!text)
        return NULL;
    cv_file_apply_byte_order_mark(text);
    if (memchr(text->str, '\0', text->len)) {
        cv_fail(error, "standard input is binary data; for an image, give --attach FILE");
        return NULL;
    }
    return g_strchomp(g_utf8_make_valid(text->str, (gssize)text->len));
}

static bool has_bytes(void)
{
    int count = 0;

    return ioctl(STDIN_FILENO, FIONREAD, &count) == 0 && count > 0;
}

static char *read_pipe(const struct stat *input, GError **error)
{
    CvInputReader reader = cv_input_reader();

    if (reader == CV_INPUT_FOR_LOOP)
        return g_strdup("");

    bool is_silent = poll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, FIRST_BYTE_MS) == 0;
    bool is_coming = is_silent && S_ISFIFO(input->st_mode) && cv_input_has_producer();

    if (!is_coming && !has_bytes()) {
        was_left_out = is_silent;
        if (is_silent)
            fputs("covey: warning: standard input is open but silent, and is left out; to wait "
                  "for it, give --attach -\n",
                  stderr);
        return g_strdup("");
    }
    if (reader == CV_INPUT_FOR_EITHER) {
        cv_fail(error, "the shell that runs covey shares its standard input, so that may be a "
                       "loop's list. Add </dev/null to leave it alone, or --attach - to send it");
        return NULL;
    }
    if (is_coming)
        fputs("covey: waiting for standard input\n", stderr);
    return cv_standard_input_read(error);
}

char *cv_standard_input_read_offered(GError **error)
{
    struct stat input = {0};

    if (fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
        return read_pipe(&input, error);
    /* A file that has been partly read belongs to a loop such as `while read`. */
    if (S_ISREG(input.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0)
        return cv_standard_input_read(error);
    return g_strdup("");
}

bool cv_standard_input_came_late(void)
{
    return was_left_out && has_bytes();
}
