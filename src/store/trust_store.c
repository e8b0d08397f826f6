#include "store/trust_store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

static char *identify(const char *path)
{
    g_autofree char *present = g_get_current_dir();
    g_autofree char *written = g_path_get_dirname(path);
    g_autofree char *folder = cv_path_resolve(present, written, NULL);
    g_autofree char *name = g_path_get_basename(path);

    return folder ? g_build_filename(folder, name, NULL) : g_canonicalize_filename(path, NULL);
}

static char *entry_path(const char *path)
{
    g_autofree char *identity = identify(path);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

    return g_build_filename(g_get_user_state_dir(), "covey", "trust", name, NULL);
}

char *cv_trust_store_read(const char *path)
{
    g_autofree char *entry = entry_path(path);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(entry, &text, NULL, NULL))
        return NULL;
    return g_strndup(text, strcspn(text, " "));
}

/* The path follows the digest only so that a person can tell the entries apart. */
bool cv_trust_store_write(const char *path, const char *digest, GError **error)
{
    g_autofree char *identity = identify(path);
    g_autofree char *entry = entry_path(path);
    g_autofree char *folder = g_path_get_dirname(entry);
    g_autofree char *text = g_strdup_printf("%s %s\n", digest, identity);

    if (g_mkdir_with_parents(folder, 0700) != 0)
        return cv_fail_errno(error, "create", folder);
    return g_file_set_contents_full(entry, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

bool cv_trust_store_remove(const char *path, GError **error)
{
    g_autofree char *entry = entry_path(path);

    return unlink(entry) == 0 || errno == ENOENT || cv_fail_errno(error, "remove", entry);
}
