#include "io/loopback.h"

#include <unistd.h>
#include <uv.h>

#include "base/error.h"
#include "os/os.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in version4;
    struct sockaddr_in6 version6;
} Address;

static bool read_address(GUri *uri, Address *address)
{
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    if (!host)
        return false;
    if (g_ascii_strcasecmp(host, "localhost") == 0)
        host = "127.0.0.1";
    if (uv_ip4_addr(host, g_uri_get_port(uri), &address->version4) == 0)
        return ntohl(address->version4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return uv_ip6_addr(host, g_uri_get_port(uri), &address->version6) == 0 &&
           IN6_IS_ADDR_LOOPBACK(&address->version6.sin6_addr);
}

bool cv_loopback_has_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    Address address = {0};

    return read_address(uri, &address);
}

static char *format_address(const Address *address)
{
    char host[INET6_ADDRSTRLEN] = "";

    uv_ip_name(&address->any, host, sizeof host);
    if (address->any.sa_family == AF_INET6)
        return g_strdup_printf("[%s]:%d", host, ntohs(address->version6.sin6_port));
    return g_strdup_printf("%s:%d", host, ntohs(address->version4.sin_port));
}

static bool bind_socket(int listener, Address *address)
{
    socklen_t length = sizeof *address;

    return setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(listener, &address->any, length) == 0 && listen(listener, SOMAXCONN) == 0 &&
           getsockname(listener, &address->any, &length) == 0;
}

int cv_loopback_listen(const char *address, char **bound, GError **error)
{
    g_autofree char *url = g_strconcat("http://", address, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    Address wanted = {0};

    if (!read_address(uri, &wanted) || g_uri_get_port(uri) < 0 || *g_uri_get_path(uri)) {
        cv_fail(error, "'%s' is not a loopback address with a port, such as 127.0.0.1:8081",
                address);
        return -1;
    }

    int listener = cv_os_socket(wanted.any.sa_family, SOCK_STREAM, 0, true);

    if (listener >= 0 && bind_socket(listener, &wanted)) {
        *bound = format_address(&wanted);
        return listener;
    }
    cv_fail_errno(error, "listen on", address);
    if (listener >= 0)
        close(listener);
    return -1;
}
