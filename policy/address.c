#include "policy/address.h"

#include <arpa/inet.h>

enum {
	ADDRESS_BITS = 128,
	MAPPED_PREFIX_BITS = 96,
};

struct special_range {
	struct network network;
	const char *name; /* NULL: public */
};

#define BYTES(...)                         \
	{                                  \
		.s6_addr = { __VA_ARGS__ } \
	}
#define IPV4(bits, ...)                                                            \
	{                                                                          \
		BYTES([10] = 0xff, 0xff, __VA_ARGS__), MAPPED_PREFIX_BITS + (bits) \
	}
#define IPV6(bits, ...)                  \
	{                                \
		BYTES(__VA_ARGS__), bits \
	}

/* From IANA's special-purpose address registries (RFC 6890). The first row that fits decides. */
static const struct special_range ranges[] = {
	{ IPV4(8, 0), "unspecified" },
	{ IPV4(8, 10), "private" },
	{ IPV4(10, 100, 64), "shared (carrier-grade NAT)" },
	{ IPV4(8, 127), "loopback" },
	{ IPV4(32, 168, 63, 129, 16), "reserved" }, /* Azure's host agent */
	{ IPV4(16, 169, 254), "link-local" },
	{ IPV4(12, 172, 16), "private" },
	{ IPV4(24, 192, 0, 0), "reserved" },
	{ IPV4(24, 192, 0, 2), "reserved" },
	{ IPV4(24, 192, 88, 99), "reserved" },
	{ IPV4(16, 192, 168), "private" },
	{ IPV4(15, 198, 18), "reserved" },
	{ IPV4(24, 198, 51, 100), "reserved" },
	{ IPV4(24, 203, 0, 113), "reserved" },
	{ IPV4(4, 224), "multicast" },
	{ IPV4(4, 240), "reserved" },
	{ IPV4(0, 0), NULL },
	{ IPV6(128, 0), "unspecified" },
	{ IPV6(128, [15] = 1), "loopback" },
	{ IPV6(7, 0xfc), "private" },
	{ IPV6(10, 0xfe, 0x80), "link-local" },
	{ IPV6(8, 0xff), "multicast" },
	{ IPV6(23, 0x20, 0x01), "reserved" }, /* with Teredo, which wraps an IPv4 address */
	{ IPV6(32, 0x20, 0x01, 0x0d, 0xb8), "reserved" },
	{ IPV6(16, 0x20, 0x02), "reserved" }, /* 6to4, likewise */
	{ IPV6(20, 0x3f, 0xff), "reserved" },
	{ IPV6(3, 0x20), NULL },
};

static const struct network nat64 = IPV6(96, 0, 0x64, 0xff, 0x9b);

static bool network_holds(const struct network *network, const struct in6_addr *address)
{
	for (unsigned bit = 0; bit < network->prefix_bits; bit++)
		if ((network->address.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) &
		    (0x80 >> bit % 8))
			return false;
	return true;
}

static struct in6_addr map_ipv4(const void *ipv4)
{
	struct in6_addr mapped = BYTES([10] = 0xff, 0xff);

	memcpy(&mapped.s6_addr[12], ipv4, sizeof(struct in_addr));
	return mapped;
}

/* Another family gives the unspecified address. */
static struct in6_addr widen(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return map_ipv4(&((const struct sockaddr_in *)address)->sin_addr);
	if (address->sa_family == AF_INET6)
		return ((const struct sockaddr_in6 *)address)->sin6_addr;
	return in6addr_any;
}

const char *address_special_range(const struct sockaddr *address)
{
	struct in6_addr wide = widen(address);

	if (address->sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&wide))
		return "IPv4-mapped";
	if (network_holds(&nat64, &wide))
		wide = map_ipv4(&wide.s6_addr[12]);
	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		if (network_holds(&ranges[i].network, &wide))
			return ranges[i].name;
	return "reserved";
}

static bool parse_address(const char *text, struct in6_addr *address)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, text, address) == 1;
	*address = map_ipv4(&ipv4);
	return true;
}

int address_check(const struct endpoint *endpoint, const struct sockaddr *address,
		  struct error *err)
{
	const char *range = address_special_range(address);
	struct in6_addr wide = widen(address);
	struct in6_addr named;

	if (!range || endpoint->address ||
	    (parse_address(endpoint->host.name, &named) && IN6_ARE_ADDR_EQUAL(&named, &wide)))
		return 0;
	list_for_each (network, &endpoint->networks)
		if (network_holds(network, &wide))
			return 0;
	return error_set(err, EACCES,
			 "the name resolves to an address that is %s; if that is meant, the "
			 "service needs \"address\" or \"networks\" in the policy",
			 range);
}

int address_parse_network(struct slice text, struct network *network, struct error *err)
{
	struct slice address = text;
	char spelled[INET6_ADDRSTRLEN];
	bool has_prefix = slice_cut(&text, '/', &address);
	uint64_t width = slice_has(address, ':') ? ADDRESS_BITS : ADDRESS_BITS - MAPPED_PREFIX_BITS;
	uint64_t bits = width;

	if (!slice_copy(address, spelled, sizeof(spelled)) ||
	    !parse_address(spelled, &network->address) ||
	    (has_prefix && !slice_to_u64(text, &bits)) || bits > width)
		return error_set(err, EINVAL,
				 "must be an address or a range, such as 10.0.0.0/8 or fd00::/8");
	network->prefix_bits = (unsigned)(ADDRESS_BITS - width + bits);
	return 0;
}
