import ipaddress
import json
import socket
from dataclasses import replace

import pytest
import shapely
from sources.fake_services import Services
from sources.fake_world import TODAY

from gridet.sources import Addresses, FetchSettings, gimms, recent
from gridet.sources.client import Client

PROXIES = [
    name for scheme in ("http", "https", "all") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
]
LOGINS = ["EARTHDATA_TOKEN", "EARTHDATA_USERNAME", "EARTHDATA_PASSWORD"]


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@pytest.fixture
def closed_port():
    """The address of a loopback port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def connections(monkeypatch, tmp_path, closed_port):
    """Every host that is looked up or connected to. Any but loopback is stopped, and fails the test."""
    hosts = []

    def admit(host):
        hosts.append(host)
        if not is_loopback(host):
            pytest.fail(f"a test tried to reach {host}")

    lookup, connect = socket.getaddrinfo, socket.socket.connect
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *args, **kw: admit(host) or lookup(host, *args, **kw)
    )
    monkeypatch.setattr(
        socket.socket, "connect", lambda self, address: admit(address[0]) or connect(self, address)
    )
    for name in [*PROXIES, *LOGINS, "GRIDET_CONTACT"]:
        monkeypatch.delenv(name, raising=False)
    for name in Addresses.model_fields:
        monkeypatch.setenv(f"GRIDET_{name.upper()}_URL", closed_port)
    monkeypatch.setenv("GRIDET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setattr(recent, "now", lambda: TODAY)
    monkeypatch.chdir(tmp_path)
    yield hosts
    assert all(map(is_loopback, hosts))


@pytest.fixture
def services(connections, monkeypatch):
    """Their `today` is gridet's too."""
    services = Services()
    monkeypatch.setattr(recent, "now", lambda: services.today)
    monkeypatch.setattr(gimms, "SERVICE", replace(gimms.SERVICE, per_minute=None))
    for name, address in services.addresses.items():
        monkeypatch.setenv(f"GRIDET_{name.upper()}_URL", address)
    yield services
    services.close()


@pytest.fixture
def client(services):
    client = Client(FetchSettings(backoff=0, attempts=3))
    yield client
    client.close()


@pytest.fixture
def boundary(tmp_path):
    def write(*boxes):
        shape = shapely.union_all([shapely.box(*box) for box in boxes or [(108.5, 39.5, 108.8, 39.8)]])
        (path := tmp_path / "valley.geojson").write_text(json.dumps(shapely.geometry.mapping(shape)))
        return path

    return write
