"""The user's NASA Earthdata login. A password goes to the login server alone, for a token."""

import base64
import ipaddress
import netrc
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from gridet.errors import InputError
from gridet.sources.client import Client
from gridet.sources.service import Broken, Service
from gridet.sources.settings import Addresses

SERVICE = Service("earthdata", "Earthdata Login", "")
ADVICE = (
    "Register free at urs.earthdata.nasa.gov and approve the application NASA GESDISC DATA ARCHIVE. Then set "
    "EARTHDATA_TOKEN, or EARTHDATA_USERNAME and EARTHDATA_PASSWORD, or add that host to your .netrc."
)
_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Login:
    token: str = field(default="", repr=False)
    user_and_password: str = field(default="", repr=False)

    @classmethod
    def find(cls, addresses: Addresses) -> Self:
        """The user's login from the environment, or else from netrc."""
        for address in (*addresses.earthdata, *addresses.gldas):
            if not _is_private(address):
                raise InputError(f"{address} is not an https address, so no login is sent to it.")
        if token := os.environ.get("EARTHDATA_TOKEN", "").strip():
            if not _TOKEN.fullmatch(token):
                raise InputError("EARTHDATA_TOKEN holds a space or a line break. Copy the token again.")
            return cls(token=token)
        pair = os.environ.get("EARTHDATA_USERNAME"), os.environ.get("EARTHDATA_PASSWORD")
        user, password = pair if all(pair) else _from_netrc(str(urlsplit(addresses.earthdata[0]).hostname))
        if not (user and password):
            raise InputError(f"--gldas needs an Earthdata login, and none was found. {ADVICE}")
        return cls(user_and_password=f"{user}:{password}")

    def headers(self, client: Client) -> dict[str, str]:
        basic = {"Authorization": f"Basic {base64.b64encode(self.user_and_password.encode()).decode()}"}

        def ask(base: str) -> str:
            with client.request(SERVICE, f"{base}/api/users/find_or_create_token", basic, "POST") as reply:
                found = re.search(r'"access_token"\s*:\s*"([!#-~]+)"', reply.text)
            if not found:
                raise Broken("the reply holds no token")
            return found[1]

        return {"Authorization": f"Bearer {self.token or client.persist(SERVICE, 'a token', ask)}"}


def _is_private(address: str) -> bool:
    parts = urlsplit(address)
    try:
        return parts.scheme == "https" or ipaddress.ip_address(str(parts.hostname)).is_loopback
    except ValueError:
        return parts.hostname == "localhost"


def _from_netrc(host: str) -> tuple[str | None, str | None]:
    """The login for this host in netrc. The `default` entry is never used."""
    paths = [os.environ["NETRC"]] if "NETRC" in os.environ else ["~/.netrc", "~/_netrc"]
    for path in (Path(path).expanduser() for path in paths):
        if path.is_file():
            try:
                user, _, password = netrc.netrc(path).hosts.get(host, (None, None, None))
            except (netrc.NetrcParseError, OSError, UnicodeError):
                # The parser's message may quote a password.
                raise InputError(
                    f"{path} cannot be read as netrc: machine {host} login NAME password WORD"
                ) from None
            return user, password
    return None, None
