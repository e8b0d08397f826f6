#include "cli/setup/debug_flags.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/printing.h"
#include "model/debug_log.h"

static bool open_default_log(GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "covey", "logs", NULL);
    g_autofree char *path = g_strdup_printf("%s/%s-%d.log", folder, time, (int)getpid());
    g_autofree char *shown = cv_text_one_line(path, G_MAXINT);

    if (g_mkdir_with_parents(folder, 0700) != 0)
        return cv_fail_errno(error, "create", folder);
    if (!cv_debug_log_open(path, error))
        return false;
    fprintf(stderr, "covey: logging requests to %s\n", shown);
    return true;
}

bool cv_debug_flags_apply(const CvFlags *flags, GError **error)
{
    if (flags->log_file)
        return cv_debug_log_open(flags->log_file, error);
    return !flags->debug || open_default_log(error);
}

void cv_debug_flags_close_log(void)
{
    g_autoptr(GError) error = NULL;

    if (!cv_debug_log_close(&error))
        cv_print_error("%s", error->message);
}
