#include "tools/web/domains.h"

#include <string.h>

#include "base/error.h"
#include "io/address.h"
#include "tools/web/url.h"

static bool parse_network(const char *pattern, CvNetwork *network)
{
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(pattern), "[]", ' '));

    return cv_network_parse(bare, network);
}

/* Returns the owned ASCII name in a pattern, or NULL if it holds none. */
static char *parse_name(const char *pattern, bool *covers_itself)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(pattern));
    const char *rest = g_str_has_prefix(trimmed, "*.") ? trimmed + 1 : trimmed;

    *covers_itself = rest[0] != '.';

    g_autofree char *name = cv_url_ascii_host(*covers_itself ? rest : rest + 1);

    if (!name)
        return NULL;
    if (g_str_has_suffix(name, "."))
        name[strlen(name) - 1] = '\0';
    return g_ascii_strdown(name, -1);
}

void cv_domains_check(const CvNode *list, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(list); i++) {
        const CvNode *item = cv_node_at(list, i);
        bool covers_itself = false;
        CvNetwork network;

        if (!cv_node_text(item) || parse_network(item->text, &network))
            continue;

        g_autofree char *name = parse_name(item->text, &covers_itself);

        if (!name)
            cv_report_error(diagnostics, item->position,
                            "'%s' matches no host; write example.com, *.example.com, an address "
                            "or a range such as 10.0.0.0/8, with no scheme, port or path",
                            item->text);
    }
}

bool cv_domain_matches(const char *pattern, const char *host)
{
    CvNetwork network;
    struct in6_addr address;
    bool covers_itself = false;

    if (parse_network(pattern, &network))
        return cv_address_parse(host, &address) && cv_network_contains(&network, &address);

    g_autofree char *name = parse_name(pattern, &covers_itself);
    g_autofree char *suffix = g_strconcat(".", name, NULL);

    return name && (g_str_has_suffix(host, suffix) || (covers_itself && strcmp(host, name) == 0));
}

static bool any_matches(const GPtrArray *patterns, const char *host)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (cv_domain_matches(patterns->pdata[i], host))
            return true;
    }
    return false;
}

bool cv_domains_admit(const CvNode *options, const char *host, GError **error)
{
    g_autoptr(GPtrArray) blocked = cv_node_names(cv_node_get(options, "blocked_domains"));
    g_autoptr(GPtrArray) allowed = cv_node_names(cv_node_get(options, "allowed_domains"));

    if (any_matches(blocked, host))
        return cv_fail(error, "URL host \"%s\" is blocked by blocked_domains", host);
    if (allowed->len > 0 && !any_matches(allowed, host))
        return cv_fail(error, "URL host \"%s\" is not in allowed_domains", host);
    return true;
}
