"""Where the feed can be reached."""

import re
from ipaddress import ip_address, ip_network

from bnsumd.config import Server

FEED_FILE = "feed.xml"
TOKEN = re.compile("[0-9a-f]{32}")
EVERY_INTERFACE = ("0.0.0.0", "::")
HOME_NETWORKS = tuple(map(ip_network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12", "100.64.0.0/10")))
# Bridges of containers and virtual machines, and tunnels: a phone on the Wi-Fi is on none of them.
VIRTUAL_INTERFACES = (
    "docker",
    "br-",
    "virbr",
    "veth",
    "podman",
    "cni",
    "lxc",
    "lxd",
    "tun",
    "utun",
    "wg",
    "tail",
)


def base_url(server: Server, token: str) -> str:
    """The page's address, and what the names of the published files are appended to."""
    if server.public_url:
        return f"{server.public_url}/{token}/"
    host = (home_network_address() or "127.0.0.1") if server.host in EVERY_INTERFACE else server.host
    return f"http://{f'[{host}]' if ':' in host else host}:{server.port}/{token}/"


def feed_url(server: Server, token: str) -> str:
    return base_url(server, token) + FEED_FILE


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def home_network_address() -> str | None:
    """This machine's address that a phone in the same home is likeliest to reach."""
    import ifaddr

    ranked = [
        (adapter.name.startswith(VIRTUAL_INTERFACES), rank, address.ip)
        for adapter in ifaddr.get_adapters()
        for address in adapter.ips
        for rank, network in enumerate(HOME_NETWORKS)
        if isinstance(address.ip, str) and ip_address(address.ip) in network
    ]
    return min(ranked)[2] if ranked else None
