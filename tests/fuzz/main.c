/* Runs the target that COVEY_FUZZ_TARGET names: under libFuzzer, or else on each file given. */
#include <locale.h>
#include <stdint.h>

#include "base/file.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const struct {
    const char *name;
    CvFuzzFn run;
} targets[] = {
    {"team", cv_fuzz_team},       {"sse", cv_fuzz_sse},           {"provider", cv_fuzz_provider},
    {"harness", cv_fuzz_harness}, {"mcp", cv_fuzz_mcp},           {"shell", cv_fuzz_shell},
    {"rule", cv_fuzz_rule},       {"markdown", cv_fuzz_markdown}, {"control", cv_fuzz_control},
    {"records", cv_fuzz_records}, {"queue", cv_fuzz_queue},
};

static CvFuzzFn prepare(void)
{
    const char *name = g_getenv("COVEY_FUZZ_TARGET");

    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_assert_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(name, targets[i].name) == 0)
            return targets[i].run;
    }
    g_error("COVEY_FUZZ_TARGET names no target");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static CvFuzzFn run;
    g_autoptr(GString) input = g_string_new_len((const char *)bytes, (gssize)length);

    if (!run)
        run = prepare();
    run(input);
    return 0;
}

#ifndef CV_LIBFUZZER
int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        g_autoptr(GString) input = cv_file_read(paths[i], G_MAXINT, NULL);

        g_assert_nonnull(input);
        g_printerr("%s\n", paths[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)input->str, input->len);
    }
    g_print("%d inputs\n", count - 1);
    return 0;
}
#endif
