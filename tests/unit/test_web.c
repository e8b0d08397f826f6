/* The decisions that guard a web request. Nothing here connects. */
#include "io/address.h"
#include "suite.h"
#include "tools/web/domains.h"
#include "tools/web/robots.h"
#include "tools/web/url.h"

static void assert_public(const char *addresses, bool expected)
{
    g_auto(GStrv) texts = g_strsplit(addresses, " ", -1);

    for (char **text = texts; *text; text++) {
        struct in6_addr address;

        if (!cv_address_parse(*text, &address) || cv_address_is_public(&address) != expected)
            g_error("wrong verdict on %s", *text);
    }
}

static void test_private_addresses(void)
{
    assert_public("0.0.0.0 127.255.0.1 10.1.2.3 172.16.0.0 172.31.255.255 192.168.1.1 169.254.1.1 "
                  "100.64.0.0 100.127.255.255 224.0.0.1 255.255.255.255 0x7f.1 2130706433 "
                  ":: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 "
                  "2002:a00:1::",
                  false);
}

static void test_public_addresses(void)
{
    assert_public("1.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 "
                  "2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::",
                  true);
}

static bool covers(const char *pattern, const char *text)
{
    g_autoptr(CvUrl) url = cv_url_parse(text, NULL, NULL);

    g_assert_nonnull(url);
    return cv_domain_matches(pattern, url->host);
}

static void test_names_match_in_any_spelling(void)
{
    g_assert_true(covers("example.com", "https://Docs.EXAMPLE.com.:8443/"));
    g_assert_true(covers("Example.com.", "http://other.test@ex%61mple.com"));
    g_assert_true(covers("example.com", "http://ｅxample。com/"));
    g_assert_true(covers("bücher.test", "http://xn--bcher-kva.test/"));
    g_assert_true(covers("*.example.com", "http://a.b.example.com"));
    g_assert_false(covers("*.example.com", "http://example.com"));
    g_assert_false(covers(".example.com", "http://example.com"));
    g_assert_false(covers("example.com", "http://badexample.com"));
    g_assert_false(covers("example.com", "http://example.com@other.test/example.com"));
    g_assert_false(covers("example.com", "http://example.com\\@other.test/"));
    g_assert_false(covers("example.com", "http://other.test#.example.com"));
}

static void test_addresses_match_in_any_spelling(void)
{
    g_assert_true(covers("10.0.0.0/8", "http://10.9.8.7/"));
    g_assert_true(covers("10.0.0.0/8", "http://[::ffff:10.9.8.7]/"));
    g_assert_true(covers("10.0.0.1", "http://0xa.1/"));
    g_assert_true(covers("10.0.0.1", "http://167772161./"));
    g_assert_true(covers("fc00::/7", "http://[FD00::1]:80/"));
    g_assert_true(covers("[::1]", "http://[0::1]/"));
    g_assert_false(covers("10.0.0.0/9", "http://10.128.0.0/"));
    g_assert_false(covers("10.0.0.0/8", "http://10.example.com/"));
}

static void test_plain_form(void)
{
    g_autoptr(CvUrl) named = cv_url_parse("HTTPS://me@Example.com.:443/%61?b#c", NULL, NULL);
    g_autoptr(CvUrl) numbered = cv_url_parse("http://[2600::1]:81", NULL, NULL);

    g_assert_cmpstr(named->plain, ==, "https://example.com/a?b");
    g_assert_cmpstr(numbered->plain, ==, "http://[2600::1]:81/");
}

static void test_tidy_form(void)
{
    g_autoptr(CvUrl) folder = cv_url_parse("http://example.com//a%2f.%2f/b//?c=//%64", NULL, NULL);
    g_autoptr(CvUrl) top = cv_url_parse("http://example.com///", NULL, NULL);

    g_assert_cmpstr(folder->tidy, ==, "http://example.com/a/b/?c=//d");
    g_assert_cmpstr(top->tidy, ==, "http://example.com/");
}

static void test_robots(void)
{
    static const char rules[] = "User-agent: other\nDisallow: /\n\n"
                                "user-agent: *\r\nUser-agent: third\r\nDisallow: /private # no\r\n"
                                "Allow: /private/open\nDisallow: /*.pdf$\nDisallow:\n";

    g_assert_true(cv_robots_allow(rules, "/"));
    g_assert_false(cv_robots_allow(rules, "/private/x"));
    g_assert_true(cv_robots_allow(rules, "/private/open/x"));
    g_assert_false(cv_robots_allow(rules, "/a/b.pdf"));
    g_assert_true(cv_robots_allow(rules, "/a/b.pdf.html"));
    g_assert_true(
        cv_robots_allow("User-agent: *\nDisallow: /\nUser-agent: Covey\nDisallow:", "/a"));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(private_addresses),
        CV_TEST(public_addresses),
        CV_TEST(names_match_in_any_spelling),
        CV_TEST(addresses_match_in_any_spelling),
        CV_TEST(plain_form),
        CV_TEST(tidy_form),
        CV_TEST(robots),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
