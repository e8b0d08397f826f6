#include "io/address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

enum {
    ADDRESS_BITS = 128,
    IPV4_BITS = 32,
};

static const char *const private_networks[] = {
    "0.0.0.0/8",      "10.0.0.0/8",    "100.64.0.0/10", "127.0.0.0/8",
    "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",  "192.168.0.0/16",
    "198.18.0.0/15",  "224.0.0.0/3",   "2001::/32",
};

static struct in6_addr map_ipv4(const void *bytes)
{
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

    memcpy(&mapped.s6_addr[12], bytes, sizeof(struct in_addr));
    return mapped;
}

bool cv_address_parse(const char *text, struct in6_addr *address)
{
    struct in_addr ipv4;

    if (inet_aton(text, &ipv4) == 0)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = map_ipv4(&ipv4);
    return true;
}

bool cv_address_from_socket(const struct sockaddr *socket, struct in6_addr *address)
{
    if (socket->sa_family == AF_INET)
        *address = map_ipv4(&((const struct sockaddr_in *)socket)->sin_addr);
    else if (socket->sa_family == AF_INET6)
        *address = ((const struct sockaddr_in6 *)socket)->sin6_addr;
    else
        return false;
    return true;
}

bool cv_network_parse(const char *text, CvNetwork *network)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    unsigned width = strchr(text, ':') ? ADDRESS_BITS : IPV4_BITS;
    guint64 bits = width;

    if (!parts[0] || !cv_address_parse(parts[0], &network->address) ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, width, &bits, NULL)))
        return false;
    network->prefix_bits = ADDRESS_BITS - width + (unsigned)bits;
    return true;
}

bool cv_network_contains(const CvNetwork *network, const struct in6_addr *address)
{
    for (unsigned bit = 0; bit < network->prefix_bits; bit++) {
        unsigned difference = network->address.s6_addr[bit / 8] ^ address->s6_addr[bit / 8];

        if (difference & (0x80U >> (bit % 8)))
            return false;
    }
    return true;
}

static bool is_in(const char *text, const struct in6_addr *address)
{
    CvNetwork network;

    return cv_network_parse(text, &network) && cv_network_contains(&network, address);
}

/* A NAT64 or 6to4 gateway passes the connection on to the IPv4 address inside. */
static struct in6_addr final_destination(const struct in6_addr *address)
{
    if (is_in("64:ff9b::/96", address))
        return map_ipv4(&address->s6_addr[12]);
    return is_in("2002::/16", address) ? map_ipv4(&address->s6_addr[2]) : *address;
}

bool cv_address_is_public(const struct in6_addr *address)
{
    struct in6_addr destination = final_destination(address);

    for (size_t i = 0; i < G_N_ELEMENTS(private_networks); i++) {
        if (is_in(private_networks[i], &destination))
            return false;
    }
    /* Of IPv6, only this range is routed on the internet. */
    return is_in("0.0.0.0/0", &destination) || is_in("2000::/3", &destination);
}
