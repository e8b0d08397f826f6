#include "config/environment_info.h"

#include <sys/utsname.h>

#include "base/path.h"
#include "base/text.h"
#include "io/shell_program.h"

enum {
    MAX_PATH_CHARACTERS = 4096
};

char *cv_environment_info_date(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    return g_date_time_format(now, "Today's date: %F");
}

char *cv_environment_info_environment(const char *directory)
{
    g_autofree char *checkout = cv_path_checkout(directory);
    g_autofree char *shown = cv_text_one_line(directory, MAX_PATH_CHARACTERS);
    g_autofree char *shell = cv_text_one_line(cv_shell_program(), MAX_PATH_CHARACTERS);
    struct utsname system = {0};

    uname(&system);
    return g_strdup_printf("<env>\nWorking directory: %s\nIn a git repository: %s\n"
                           "Operating system: %s\nCPU architecture: %s\nShell: %s\n</env>",
                           shown, checkout ? "yes" : "no", system.sysname, system.machine, shell);
}
