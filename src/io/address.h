/* IP addresses, and which of them are on the public internet. Does no I/O.
 *
 * An IPv4 address is held in its mapped form, ::ffff:a.b.c.d. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

typedef struct {
    struct in6_addr address;
    unsigned prefix_bits;
} CvNetwork;

/* Accepts every spelling that a resolver does, such as 0x7f.1. */
bool cv_address_parse(const char *text, struct in6_addr *address);

/* Fails for a family other than IPv4 and IPv6. */
bool cv_address_from_socket(const struct sockaddr *socket, struct in6_addr *address);

/* False for loopback, private, link-local, shared, multicast and reserved addresses, also when an
 * IPv6 address embeds such an IPv4 address. */
bool cv_address_is_public(const struct in6_addr *address);

/* Accepts "ADDRESS/BITS", and an address alone. */
bool cv_network_parse(const char *text, CvNetwork *network);

/* Whether the first `prefix_bits` of both addresses are the same. */
bool cv_network_contains(const CvNetwork *network, const struct in6_addr *address);
