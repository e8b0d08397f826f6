#include "base/environment.h"

#include <string.h>
#include <unistd.h>

G_LOCK_DEFINE_STATIC(state);
static GPtrArray *withheld; /* names; NULL until there is one */
static char **initial;      /* points to the entries as the kernel laid them out */
static char **moved;        /* owns their copies, which setenv would drop without freeing */

void cv_environment_init(void)
{
    moved = g_get_environ();
    initial = g_memdup2(environ, (g_strv_length(moved) + 1) * sizeof *environ);
    for (size_t i = 0; moved[i]; i++)
        environ[i] = moved[i];
}

static void erase_initial(const char *prefix)
{
    for (char **entry = initial; entry && *entry; entry++) {
        if (g_str_has_prefix(*entry, prefix))
            explicit_bzero(*entry, strlen(*entry));
    }
}

void cv_environment_withhold(const char *name)
{
    if (!name || !*name || strchr(name, '='))
        return;

    g_autofree char *prefix = g_strconcat(name, "=", NULL);

    G_LOCK(state);
    if (!withheld)
        withheld = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    if (!g_ptr_array_find_with_equal_func(withheld, name, g_str_equal, NULL))
        g_ptr_array_add(withheld, g_strdup(name));
    erase_initial(prefix);
    G_UNLOCK(state);
}

void cv_environment_erase_initial(void)
{
    G_LOCK(state);
    erase_initial("");
    G_UNLOCK(state);
}

char **cv_environment_withheld(void)
{
    G_LOCK(state);

    char **names = withheld ? g_strdupv((char **)withheld->pdata) : g_new0(char *, 1);

    G_UNLOCK(state);
    return names;
}

char **cv_environment_for_child(void)
{
    g_auto(GStrv) names = cv_environment_withheld();
    char **environment = g_get_environ();

    for (char **name = names; *name; name++) {
        if (g_getenv(*name))
            environment = g_environ_unsetenv(environment, *name);
    }
    return environment;
}
