#include "model/debug_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

enum {
    /* A longer line of a reply is logged in parts. */
    MAX_LINE_BYTES = 1024 * 1024
};

struct CvLoggedRequest {
    unsigned number;
    const CvSecrets *secrets;
    CvSecrets *credentials; /* from the request's headers and URL, which a server may echo */
    GString *line;          /* the unfinished last line of the reply */
    bool has_logged_head;
};

static struct {
    FILE *file;
    char *path;
    int write_error; /* an errno, or 0 */
    unsigned requests;
} debug_log;

bool cv_debug_log_open(const char *path, GError **error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600);

    if (descriptor < 0)
        return cv_fail_errno(error, "open", path);
    debug_log.file = fdopen(descriptor, "a");
    debug_log.path = g_strdup(path);
    return true;
}

bool cv_debug_log_close(GError **error)
{
    g_autofree char *path = g_steal_pointer(&debug_log.path);

    g_clear_pointer(&debug_log.file, fclose);
    errno = debug_log.write_error;
    return debug_log.write_error == 0 || cv_fail_errno(error, "write all of", path);
}

/* `text` may be any bytes. */
static void write_line(const CvLoggedRequest *entry, char sign, const char *text, size_t length)
{
    if (debug_log.write_error)
        return;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%fZ");
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autofree char *without_keys = cv_secrets_mask(entry->secrets, valid);
    g_autofree char *masked = cv_secrets_mask(entry->credentials, without_keys);
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "%s %d.%u %c ", time, (int)getpid(), entry->number, sign);
    cv_text_append_printable(line, masked, strlen(masked));
    g_string_append_c(line, '\n');
    if (fputs(line->str, debug_log.file) < 0 || fflush(debug_log.file) != 0)
        debug_log.write_error = errno;
}

static void write_text(const CvLoggedRequest *entry, char sign, const char *text)
{
    write_line(entry, sign, text, strlen(text));
}

/* Returns an owned copy of a header or of a query's parameter, without its value. */
static char *hide_value(CvLoggedRequest *entry, const char *pair, const char *separator)
{
    const char *end = strstr(pair, separator);
    const char *value = end ? end + strlen(separator) : pair;
    const char *last_word = strrchr(value, ' ');

    cv_secrets_add(entry->credentials, last_word ? last_word + 1 : value);
    return g_strdup_printf("%.*s" CV_SECRET_MASK, (int)(value - pair), pair);
}

/* Returns the owned URL, without a password or any value in its query that might be a key. */
static char *hide_in_url(CvLoggedRequest *entry, const char *url)
{
    g_autoptr(GRegex) user = g_regex_new("(?<=://)[^/?#]*@", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(user, url, -1, 0, CV_SECRET_MASK "@", 0, NULL);
    const char *query = strchrnul(plain, '?');
    g_auto(GStrv) parameters = g_strsplit(*query ? query + 1 : "", "&", -1);
    GString *shown = g_string_new_len(plain, query - plain);
    g_autofree char *password = NULL;

    g_uri_split_with_user(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD, NULL, NULL,
                          &password, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    cv_secrets_add(entry->credentials, password);
    for (size_t i = 0; parameters[i]; i++) {
        bool is_public = cv_text_matches_any_case("^(alt|api-version)=", parameters[i]);
        g_autofree char *hidden = is_public ? NULL : hide_value(entry, parameters[i], "=");

        g_string_append_printf(shown, "%c%s", i == 0 ? '?' : '&', hidden ? hidden : parameters[i]);
    }
    return g_string_free(shown, FALSE);
}

/* A team file may put a key in any header, so only those that covey chose itself are shown. */
static void write_request_header(CvLoggedRequest *entry, const char *header)
{
    bool is_public =
        cv_text_matches_any_case("^(content-type|accept|anthropic-(version|beta)):", header);
    g_autofree char *hidden = is_public ? NULL : hide_value(entry, header, ": ");

    write_text(entry, '>', hidden ? hidden : header);
}

CvLoggedRequest *cv_debug_log_request(const CvHttpRequest *request, const char *remark,
                                      const CvSecrets *secrets)
{
    if (!debug_log.file)
        return NULL;

    CvLoggedRequest *entry = g_new(CvLoggedRequest, 1);

    *entry = (CvLoggedRequest){.number = ++debug_log.requests,
                               .secrets = secrets,
                               .credentials = cv_secrets_new(),
                               .line = g_string_new(NULL)};

    g_autofree char *remark_line = cv_text_one_line(remark, G_MAXINT);
    g_autofree char *url = hide_in_url(entry, request->url);
    g_autofree char *opening = g_strconcat(request->body ? "POST " : "GET ", url, NULL);

    write_text(entry, '=', remark_line);
    write_text(entry, '>', opening);
    for (const char *const *header = request->headers; *header; header++)
        write_request_header(entry, *header);
    if (request->body)
        write_text(entry, '>', request->body);
    return entry;
}

static void write_head(CvLoggedRequest *entry, CvTransfer *transfer)
{
    if (entry->has_logged_head || cv_transfer_status(transfer) == 0)
        return;

    g_autofree char *status = g_strdup_printf("HTTP %d", cv_transfer_status(transfer));
    g_auto(GStrv) headers = cv_transfer_headers(transfer);

    entry->has_logged_head = true;
    write_text(entry, '<', status);
    for (char **header = headers; *header; header++) {
        bool is_secret =
            cv_text_matches_any_case("^[^:]*(cookie|authorization|api-key|-token):", *header);
        g_autofree char *hidden = is_secret ? hide_value(entry, *header, ": ") : NULL;

        write_text(entry, '<', hidden ? hidden : *header);
    }
}

static void write_part_of_line(CvLoggedRequest *entry, size_t length)
{
    write_line(entry, '<', entry->line->str, length);
    g_string_erase(entry->line, 0, (gssize)length);
}

/* Only whole lines are written, since a key that is split could not be masked. */
void cv_debug_log_body(CvLoggedRequest *entry, CvTransfer *transfer, const char *bytes,
                       size_t length)
{
    if (!entry)
        return;
    write_head(entry, transfer);
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            write_part_of_line(entry, entry->line->len);
        else
            g_string_append_c(entry->line, bytes[i]);
    }
    if (entry->line->len > MAX_LINE_BYTES) {
        cv_secrets_mask_pending(entry->credentials, entry->line);

        size_t safe = cv_secrets_mask_pending(entry->secrets, entry->line);

        write_part_of_line(entry,
                           MIN(safe, cv_secrets_mask_pending(entry->credentials, entry->line)));
    }
}

void cv_debug_log_end(CvLoggedRequest *entry, CvTransfer *transfer, const GError *error)
{
    if (!entry)
        return;

    g_autofree char *remark =
        g_strconcat("ended", error ? ": " : "", error ? error->message : "", NULL);

    write_head(entry, transfer);
    if (entry->line->len > 0)
        write_part_of_line(entry, entry->line->len);
    write_text(entry, '=', remark);
    g_string_free(entry->line, TRUE);
    cv_secrets_free(entry->credentials);
    g_free(entry);
}
