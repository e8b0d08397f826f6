#include "harness/version.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "io/capture.h"

enum {
    PATIENCE_S = 20,
    MAX_KEPT_BYTES = 64 * 1024,
    MAX_QUOTED_LENGTH = 200,
};

/* The lock is held while a program runs, so that tasks which start together run it only once. */
G_LOCK_DEFINE_STATIC(known);
static GHashTable *known; /* versions, by the identity of the program's file */

/* Returns the owned output. pi before 1.0 prints its version on standard error. */
static char *run(const char *program, const char *directory, GError **error)
{
    g_auto(GStrv) environment = cv_environment_for_child();
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    CvProcessOptions options = {.sandbox = &cv_no_sandbox,
                                .arguments = (const char *const[]){program, "--version", NULL},
                                .environment = (const char *const *)environment,
                                .directory = directory};
    CvCapture capture = {
        .patience_s = PATIENCE_S, .max_bytes = MAX_KEPT_BYTES, .output = output, .errors = errors};

    if (!cv_process_capture(&options, &capture, error))
        return NULL;

    g_autofree char *complaint = cv_text_one_line(errors->str, MAX_QUOTED_LENGTH);

    if (capture.has_timed_out)
        cv_fail(error, "it did not finish within %d seconds", PATIENCE_S);
    else if (capture.wait_status == 0)
        return g_strdup(*output->str ? output->str : errors->str);
    else if (*complaint)
        cv_fail(error, "%s", complaint);
    else if (WIFEXITED(capture.wait_status))
        cv_fail(error, "it exited with code %d", WEXITSTATUS(capture.wait_status));
    else
        cv_fail(error, "it was ended by signal %d", WTERMSIG(capture.wait_status));
    return NULL;
}

/* Warnings come first, so the version is the last text that looks like a version. */
static char *ask(const char *program, const char *directory, GError **error)
{
    g_autofree char *output = run(program, directory, error);
    g_autoptr(GRegex) pattern = g_regex_new(".*(?<![\\d.])(\\d+\\.\\d+\\.\\d+[-\\w]*)",
                                            G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!output)
        return NULL;
    if (g_regex_match(pattern, output, 0, &match))
        return g_match_info_fetch(match, 1);
    cv_fail(error, "it printed no version");
    return NULL;
}

char *cv_driver_read_version(const char *program, const char *directory, GError **error)
{
    struct stat facts = {0};

    stat(program, &facts);

    g_autofree char *identity =
        g_strdup_printf("%s %ju %jd.%ld", program, (uintmax_t)facts.st_ino,
                        (intmax_t)facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);

    G_LOCK(known);
    if (!known)
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    char *version = g_strdup(g_hash_table_lookup(known, identity));

    if (!version && (version = ask(program, directory, error)))
        g_hash_table_insert(known, g_steal_pointer(&identity), g_strdup(version));
    G_UNLOCK(known);
    return version;
}

bool cv_driver_check_version(const CvDriver *driver, const char *version, GError **error)
{
    g_autofree char *release = g_strndup(version, strspn(version, G_CSET_DIGITS "."));
    int order = strverscmp(release, driver->oldest_version);
    bool is_prerelease = version[strlen(release)] == '-';

    if (order > 0 || (order == 0 && !is_prerelease))
        return true;
    return cv_fail(error, "version %s is too old to hold covey's rules, which need %s or later",
                   version, driver->oldest_version);
}

char *cv_driver_find_program(const CvDriver *driver, const char *directory, GError **error)
{
    g_autofree char *program = g_find_program_in_path(driver->program);
    g_autoptr(GError) problem = NULL;
    g_autofree char *version =
        program ? cv_driver_read_version(program, directory, &problem) : NULL;

    if (version && cv_driver_check_version(driver, version, &problem))
        return g_steal_pointer(&program);
    if (!program)
        cv_fail(&problem, "'%s' is not on PATH", driver->program);
    else if (!version)
        g_prefix_error(&problem, "'%s --version' failed: ", program);
    cv_fail(error, "%s was not started: %s; install it with: npm install -g %s@%s", driver->name,
            problem->message, driver->package, driver->tested_version);
    return NULL;
}
