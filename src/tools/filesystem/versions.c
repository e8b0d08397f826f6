#include "tools/filesystem/versions.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Of a larger file, each page read would cost too much. Its size and time stand in. */
    MAX_DIGESTED_BYTES = 16 * 1024 * 1024,
    BLOCK_BYTES = 64 * 1024,
};

static const char no_file[] = "none";

static char *digest_of(int descriptor)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree guchar *block = g_malloc(BLOCK_BYTES);

    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(descriptor, block, BLOCK_BYTES))) > 0;)
        g_checksum_update(checksum, block, count);
    return g_strdup(g_checksum_get_string(checksum));
}

static char *find_version(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return g_strdup(no_file);
    if (status.st_size > MAX_DIGESTED_BYTES)
        return g_strdup_printf("%jd bytes at %jd.%09ld", (intmax_t)status.st_size,
                               (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (descriptor < 0)
        return g_strdup(no_file);

    char *version = digest_of(descriptor);

    close(descriptor);
    return version;
}

/* A path may be any bytes, and may hold a key. Its digest is safe to store. */
static char *key_of(const char *path)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
}

static void note(CvInvocation *invocation, const char *path, const char *version)
{
    g_autofree char *key = key_of(path);

    if (!invocation->versions)
        invocation->versions = json_object();
    cv_json_set_text(invocation->versions, key, version);
}

void cv_version_note_file(CvInvocation *invocation, const char *path)
{
    g_autofree char *version = find_version(path);

    note(invocation, path, version);
}

void cv_version_note_content(CvInvocation *invocation, const char *path, const char *content,
                             size_t length)
{
    g_autofree char *version =
        length > MAX_DIGESTED_BYTES
            ? find_version(path)
            : g_compute_checksum_for_string(G_CHECKSUM_SHA1, content, (gssize)length);

    note(invocation, path, version);
}

static const char *known_version(const CvInvocation *invocation, const char *path)
{
    g_autofree char *key = key_of(path);

    return cv_json_get_text(invocation->known_versions, key);
}

bool cv_version_is_known(const CvInvocation *invocation, const char *path)
{
    return known_version(invocation, path) != NULL;
}

bool cv_version_is_stale(const CvInvocation *invocation, const char *path)
{
    const char *known = known_version(invocation, path);

    if (!known)
        return false;

    g_autofree char *present = find_version(path);

    return strcmp(present, known) != 0 && strcmp(present, no_file) != 0;
}
