/* The main function of a file of unit tests. */
#pragma once

#include <glib.h>

typedef struct {
    const char *path;
    GTestFunc run;
} CvTest;

/* A test that is left out of its file's list is an unused function, which fails the build. */
#define CV_TEST(name) ((CvTest){"/" #name, test_##name})

/* `tests` ends with a zeroed entry. */
static inline int cv_run_tests(int count, char **arguments, const CvTest *tests)
{
    g_test_init(&count, &arguments, NULL);
    for (; tests->path; tests++)
        g_test_add_func(tests->path, tests->run);
    return g_test_run();
}
