#include "tools/web/conversion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "io/process.h"
#include "os/os.h"
#include "tools/web/html.h"

enum {
    MAX_TEXT_BYTES = 8 * 1024 * 1024,
    MAX_PROCESSOR_SECONDS = 10,
    MAX_TREE_BYTES = 512 * 1024 * 1024,
};

static const char flag[] = "--convert-html";

typedef struct {
    GString *text;
    CvConvertedFn done;
    void *user;
} Conversion;

static void on_output(const char *bytes, size_t length, void *user)
{
    Conversion *conversion = user;

    if (conversion->text->len < MAX_TEXT_BYTES)
        g_string_append_len(conversion->text, bytes, (gssize)length);
}

static void on_done(const CvProcessExit *exit, const GError *error, void *user)
{
    g_autofree Conversion *conversion = user;
    g_autoptr(GString) output = conversion->text;
    g_autofree char *text = g_utf8_make_valid(output->str, (gssize)output->len);
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    if (!failure && exit->wait_status != 0)
        cv_fail(&failure, "the page could not be converted; ask for the format html");
    conversion->done(failure ? NULL : text, failure, conversion->user);
}

CvOp *cv_conversion_start(uv_loop_t *loop, const char *html, const char *url, const char *format,
                          CvConvertedFn done, void *user)
{
    static const CvProcessHandler handler = {.on_output = on_output, .done = on_done};
    g_autofree char *program = cv_os_self_path();
    g_auto(GStrv) environment = cv_environment_for_child();
    /* The URL goes on standard input, as it may hold a secret and arguments are public. */
    g_autofree char *input = g_strconcat(url, "\n", html, NULL);
    CvProcessOptions options = {.sandbox = &cv_no_sandbox,
                                .arguments = (const char *const[]){program, flag, format, NULL},
                                .environment = (const char *const *)environment,
                                .directory = "/",
                                .has_input = true};
    Conversion *conversion = g_new(Conversion, 1);

    *conversion = (Conversion){g_string_new(NULL), done, user};

    CvProcess *process = cv_process_start(loop, &options, &handler, conversion);

    cv_process_write(process, input, strlen(input));
    cv_process_close_input(process);
    return (CvOp *)process;
}

bool cv_conversion_is_wanted(int count, char **arguments)
{
    return count == 3 && strcmp(arguments[1], flag) == 0;
}

/* Repairing misnested tags can make a tree far larger than its page. */
static void *allocate_within_limit(void *total, size_t size)
{
    *(size_t *)total += size;
    if (*(size_t *)total > MAX_TREE_BYTES)
        _exit(EXIT_FAILURE);
    return g_malloc(size);
}

int cv_conversion_run(char **arguments)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_PROCESSOR_SECONDS, MAX_PROCESSOR_SECONDS});

    g_autoptr(GString) input = cv_file_read_stream(stdin, "the page", MAX_TEXT_BYTES, NULL);
    char *html = input ? strchr(input->str, '\n') : NULL;
    GumboOptions options = kGumboDefaultOptions;
    size_t allocated = 0;

    if (!html)
        return EXIT_FAILURE;
    *html++ = '\0';
    options.allocator = allocate_within_limit;
    options.userdata = &allocated;
    options.max_errors = 0;

    const GumboOutput *tree = gumbo_parse_with_options(&options, html, strlen(html));

    fputs(cv_html_render(tree->root, input->str, strcmp(arguments[2], "markdown") == 0), stdout);
    /* Freeing the tree would recurse as deep as the page is nested. */
    _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
