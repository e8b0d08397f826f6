#include "harness/launch.h"

#include <glib/gstdio.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

CvLaunch *cv_launch_new(const char *program, const char *directory)
{
    CvLaunch *launch = g_new(CvLaunch, 1);

    *launch = (CvLaunch){.arguments = g_ptr_array_new_null_terminated(0, g_free, TRUE),
                         .environment = cv_environment_for_child(),
                         .own_names = g_ptr_array_new_null_terminated(1, g_free, TRUE),
                         .notes = g_ptr_array_new_with_free_func(g_free)};
    cv_launch_add(launch, program, NULL);
    cv_launch_set_variable(launch, "PWD", directory);
    return launch;
}

void cv_launch_add(CvLaunch *launch, ...)
{
    va_list arguments;

    va_start(arguments, launch);
    for (const char *argument; (argument = va_arg(arguments, const char *));)
        g_ptr_array_add(launch->arguments, g_strdup(argument));
    va_end(arguments);
}

void cv_launch_add_option(CvLaunch *launch, const char *flag, const char *value)
{
    if (value)
        cv_launch_add(launch, flag, value, NULL);
}

void cv_launch_add_joined(CvLaunch *launch, const char *flag, const char *value)
{
    if (value)
        g_ptr_array_add(launch->arguments, g_strconcat(flag, "=", value, NULL));
}

char *cv_launch_settings_folder(const CvLaunch *launch, const char *variable, const char *usual)
{
    const char *chosen = g_environ_getenv(launch->environment, variable);

    return cv_path_absolute(g_environ_getenv(launch->environment, "PWD"),
                            cv_text_is_blank(chosen) ? usual : chosen);
}

void cv_launch_set_variable(CvLaunch *launch, const char *name, const char *value)
{
    launch->environment = value ? g_environ_setenv(launch->environment, name, value, TRUE)
                                : g_environ_unsetenv(launch->environment, name);
}

void cv_launch_set_own_variable(CvLaunch *launch, const char *name, const char *value)
{
    if (!value || g_environ_getenv(launch->environment, name))
        return;
    cv_launch_set_variable(launch, name, value);
    g_ptr_array_add(launch->own_names, g_strdup(name));
}

char *cv_launch_write_file(CvLaunch *launch, const char *name, const char *content, GError **error)
{
    if (!launch->scratch)
        launch->scratch = g_dir_make_tmp("covey-XXXXXX", error);
    if (!launch->scratch)
        return NULL;

    g_autofree char *path = g_build_filename(launch->scratch, name, NULL);

    if (!g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    return g_steal_pointer(&path);
}

bool cv_launch_add_file(CvLaunch *launch, const char *flag, const char *name, const char *content,
                        GError **error)
{
    if (cv_text_is_blank(content))
        return true;

    g_autofree char *path = cv_launch_write_file(launch, name, content, error);

    cv_launch_add_option(launch, flag, path);
    return path != NULL;
}

void cv_launch_note(CvLaunch *launch, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(launch->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void remove_scratch(const char *scratch)
{
    g_autoptr(GPtrArray) paths = cv_file_list(scratch);

    for (guint i = 0; i < paths->len; i++)
        g_remove(paths->pdata[i]);
    g_rmdir(scratch);
}

void cv_launch_free(CvLaunch *launch)
{
    if (launch->scratch)
        remove_scratch(launch->scratch);
    g_ptr_array_unref(launch->arguments);
    g_ptr_array_unref(launch->own_names);
    g_ptr_array_unref(launch->notes);
    g_strfreev(launch->environment);
    g_free(launch->scratch);
    g_free(launch);
}
