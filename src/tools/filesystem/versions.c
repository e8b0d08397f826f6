#include "tools/filesystem/versions.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A larger file is too costly to hash for each page, so its size and time are used instead. */
    MAX_DIGESTED_BYTES = 16 * 1024 * 1024,
    BLOCK_BYTES = 64 * 1024,
};

static const char no_file[] = "none";
static const char extent_suffix[] = " read";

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

static const char *known_version(const CvInvocation *invocation, const char *path)
{
    g_autofree char *key = key_of(path);

    return cv_json_get_text(invocation->known_versions, key);
}

/* The key under which the number of bytes read is stored. A value of -1 means the whole file. */
static char *extent_key_of(const char *path)
{
    g_autofree char *key = key_of(path);

    return g_strconcat(key, extent_suffix, NULL);
}

size_t cv_version_bytes_read(const CvInvocation *invocation, const char *path)
{
    g_autofree char *key = extent_key_of(path);

    return (size_t)cv_json_get_integer(invocation->known_versions, key, -1);
}

static void note_extent(CvInvocation *invocation, const char *path, size_t bytes_read)
{
    g_autofree char *key = extent_key_of(path);

    if (bytes_read != cv_version_bytes_read(invocation, path))
        json_object_set_new(invocation->versions, key, json_integer((json_int_t)bytes_read));
}

void cv_version_note_range(CvInvocation *invocation, const char *path, size_t start, size_t end)
{
    g_autofree char *key = key_of(path);
    bool is_same = g_strcmp0(known_version(invocation, path),
                             cv_json_get_text(invocation->versions, key)) == 0;
    size_t before = is_same ? cv_version_bytes_read(invocation, path) : 0;

    note_extent(invocation, path, start <= before ? MAX(before, end) : before);
}

static char *line_key_of(const char *line)
{
    g_autofree char *words = g_strstrip(g_strdup(line));
    g_autofree char *key = key_of(words);

    return g_strconcat(key, " masked", NULL);
}

void cv_version_note_masked_line(CvInvocation *invocation, const char *line)
{
    g_autofree char *key = line_key_of(line);

    json_object_set_new(invocation->versions, key, json_true());
}

bool cv_version_is_masked_line(const CvInvocation *invocation, const char *line)
{
    g_autofree char *key = line_key_of(line);

    return json_object_get(invocation->known_versions, key) != NULL;
}

void cv_version_note_withheld(CvInvocation *invocation)
{
    g_autoptr(json_t) noted = json_copy(invocation->versions);
    const char *key = NULL;
    json_t *version = NULL;

    json_object_foreach (noted, key, version) {
        g_autofree char *extent = g_strconcat(key, extent_suffix, NULL);

        if (!json_is_string(version))
            continue;
        if (json_equal(version, json_object_get(invocation->known_versions, key)))
            json_object_del(invocation->versions, extent);
        else
            json_object_set_new(invocation->versions, extent, json_integer(0));
    }
}

void cv_version_note_content(CvInvocation *invocation, const char *path, const GString *content,
                             size_t bytes_read)
{
    g_autofree char *version =
        content->len > MAX_DIGESTED_BYTES
            ? find_version(path)
            : g_compute_checksum_for_string(G_CHECKSUM_SHA1, content->str, (gssize)content->len);

    note(invocation, path, version);
    note_extent(invocation, path, bytes_read);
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
