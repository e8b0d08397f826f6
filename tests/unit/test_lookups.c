/* How often many transfers look their host up. Every name leads to a loopback port of the test's
 * own that refuses connections, or else is unknown. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <unistd.h>

#include "io/http.h"
#include "suite.h"

enum {
    TRANSFERS = 250
};

typedef int (*LookUpFn)(const char *, const char *, const struct addrinfo *, struct addrinfo **);

static atomic_int lookups;

/* Takes the place of the C library's, for libcurl too. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    LookUpFn usual = (LookUpFn)dlsym(RTLD_NEXT, "getaddrinfo");

    lookups++;
    return g_str_has_prefix(name, "known") ? usual("127.0.0.1", service, hints, found) : EAI_NONAME;
}

static void ignore_body(const char *bytes G_GNUC_UNUSED, size_t length G_GNUC_UNUSED,
                        void *user G_GNUC_UNUSED)
{
}

static void keep_error(CvTransfer *transfer G_GNUC_UNUSED, const GError *error, void *errors)
{
    g_ptr_array_add(errors, g_strdup(error->message));
}

static void assert_all_fail_after_one_lookup(const char *host, const char *complaint)
{
    static const CvHttpHandler handler = {ignore_body, keep_error};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int closed_port = socket(AF_INET, SOCK_STREAM, 0);
    uv_loop_t *loop = cv_loop_new();
    CvHttp *http = cv_http_new(loop);
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);

    g_assert_cmpint(bind(closed_port, (struct sockaddr *)&address, size), ==, 0);
    getsockname(closed_port, (struct sockaddr *)&address, &size);

    g_autofree char *url = g_strdup_printf("http://%s:%d/", host, ntohs(address.sin_port));

    lookups = 0;
    for (int i = 0; i < TRANSFERS; i++)
        cv_http_start(http, (CvHttpRequest){url, .headers = (const char *[]){NULL}}, &handler,
                      errors);
    while (errors->len < TRANSFERS)
        uv_run(loop, cv_loop_has_scheduled(loop) ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    g_assert_cmpint(lookups, ==, 1);
    for (guint i = 0; i < errors->len; i++)
        g_assert_true(g_pattern_match_simple(complaint, errors->pdata[i]));
    cv_http_free(http);
    cv_loop_free(loop);
    close(closed_port);
}

static void test_many_transfers_share_one_lookup(void)
{
    assert_all_fail_after_one_lookup("known.invalid", "Failed to connect to known.invalid*");
}

static void test_many_transfers_share_one_failed_lookup(void)
{
    assert_all_fail_after_one_lookup("other.invalid", "Could not resolve host: other.invalid");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(many_transfers_share_one_lookup),
        CV_TEST(many_transfers_share_one_failed_lookup),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
