"""Loopback servers that answer as the data services are documented to, and fail on demand."""

import base64
import hashlib
import json
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pandas as pd
from sources import fake_maps as maps
from sources import fake_recent as recent
from sources import fake_world as world

from gridet.sources.layers import NETCDF_LOCK

USER, PASSWORD, TOKEN = "someone", "made-up-password", "made.up.token"
LOGIN_PAGE = b"<!DOCTYPE html><html><body>Earthdata Login</body></html>"
NO_SUCH_KEY = b'<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>'
SPANS = ((1982, 1990), (1991, 2000), (2001, 2010), (2011, 2022))
ARCHIVE = "PKU_GIMMS_NDVI_AVHRR_MODIS_consolidated_{}_{}.zip"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: int | None = None  # hang up after this many bytes
    delay: float = 0


@dataclass
class Request:
    service: str
    path: str
    headers: dict
    body: bytes = b""
    sent: int = 0


def status(code, body=b"", **headers):
    return lambda reply: Reply(body, code, {name.replace("_", "-"): value for name, value in headers.items()})


def body(change):
    return lambda reply: Reply(change(reply.body), reply.status, reply.headers)


def hang_up(reply):
    return Reply(reply.body, reply.status, reply.headers, cut=len(reply.body) // 2)


class Services:
    """Earthdata's two hosts have a port each. The other services share one, under their own prefixes."""

    NAMES = (
        *("isd", "gsod", "ghcn", "ghcn_copy", "ghcnh", "ssod", "power", "power_grid", "copernicus", "zenodo"),
        *("planetary", "star", "worldcover", "hydrobasins", "natural_earth", "terraclimate"),
    )

    def __init__(self):
        self.stations, self.sea, self.files = dict(world.STATIONS), set(), {}
        self.ranges, self.overviews, self.archive_folder = True, True, "PKU/"
        self.today = world.TODAY
        self.log, self.peak = [], Counter()
        self._faults, self._busy, self._lock, self._building = (
            [],
            Counter(),
            threading.Lock(),
            threading.Lock(),
        )
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), self._handler()) for _ in range(3)]
        common, data, login = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.addresses = {name: f"{common}/{name}" for name in self.NAMES}
        self.addresses |= {"gldas": f"{data}/gldas", "earthdata": f"{login}/earthdata"}
        for server in self._servers:
            server.handle_error = lambda *_: None  # clients hang up too
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def fail(self, pattern, change, times=1):
        """Pass the next replies to paths that match through `change`."""
        self._faults.append([pattern, change, times])

    def mend(self):
        self._faults.clear()

    @property
    def unused_faults(self):
        return [pattern for pattern, _, times in self._faults if times]

    def asked(self, pattern):
        return [request for request in self.log if re.search(pattern, request.path)]

    def _handler(self):
        services = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                request = Request(self.path.split("/")[1], unquote(self.path), dict(self.headers))
                request.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = services._answer(request)
                self.send_response(reply.status)
                for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                request.sent, self.close_connection = len(reply.body[: reply.cut]), reply.cut is not None
                self.wfile.write(reply.body[: reply.cut])

            do_POST = do_GET

            def log_message(self, *_):
                pass

        return Handler

    def _answer(self, request):
        with self._lock:
            self.log.append(request)
            self._busy[request.service] += 1
            self.peak[request.service] = max(self.peak[request.service], self._busy[request.service])
            fault = next(
                (fault for fault in self._faults if fault[2] and re.search(fault[0], request.path)), None
            )
            if fault:
                fault[2] -= 1
        parts = urlsplit(request.path)
        name = parts.path.split("/", 2)[2]
        found = self.files.get(name) or getattr(self, f"_{request.service}")(
            name, dict(parse_qsl(parts.query)), request
        )
        reply = (
            Reply(NO_SUCH_KEY, 404)
            if found is None
            else found
            if isinstance(found, Reply)
            else self._ranged(found, request)
        )
        reply = fault[1](reply) if fault else reply
        time.sleep(reply.delay)
        with self._lock:
            self._busy[request.service] -= 1
        return reply

    def _ranged(self, content, request):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
        if not (wanted and self.ranges):
            return Reply(content)
        start, stop = int(wanted[1]), min(int(wanted[2] or len(content)) + 1, len(content))
        if start >= len(content):
            return Reply(status=416)
        return Reply(content[start:stop], 206, {"Content-Range": f"bytes {start}-{stop - 1}/{len(content)}"})

    def _isd(self, name, query, request):
        return world.isd_history(self.stations) if name == "isd-history.csv" else None

    def _gsod(self, name, query, request):
        year, usaf = re.fullmatch(r"(\d{4})/(\w{6})\d{5}\.csv", name).groups()
        place = self.stations.get(usaf)
        return world.gsod_year(usaf, *place, int(year)) if place and place[2] != "no files" else None

    def _ghcn(self, name, query, request):
        if name == "ghcnd-stations.txt":
            return world.ghcn_sites(self.stations)
        gauge = re.fullmatch(r"all/(\w{11})\.dly", name)[1]
        return world.ghcn_dly(gauge, *self.stations[f"{gauge[-5:]}0"][:2])

    def _ghcn_copy(self, name, query, request):
        if name == "ghcnd-stations.txt":
            return world.ghcn_sites(self.stations)
        gauge = re.fullmatch(r"csv/by_station/(\w{11})\.csv", name)[1]
        return world.ghcn_csv(gauge, *self.stations[f"{gauge[-5:]}0"][:2])

    def _ghcnh(self, name, query, request):
        return recent.ghcnh_sites(self.stations) if name == "ghcnh-station-list.csv" else None

    def _ssod(self, name, query, request):
        year, site = re.fullmatch(r"(\d{4})/csv/SSOD_(\w{11})_\1\.csv", name).groups()
        usaf = next(usaf for usaf in self.stations if recent.ssod_id(usaf) == site)
        return recent.ssod_year(usaf, *self.stations[usaf], int(year), self.today - pd.Timedelta(days=3))

    def _power_grid(self, name, query, request):
        store, key = re.fullmatch(r"(\w+)/temporal/power_\1_daily_temporal_utc\.zarr/(.+)", name).groups()
        return recent.PowerStore(store, self.today).get(key)

    def _planetary(self, name, query, request):
        if name == "stac/v1/search":
            return recent.modis_search(json.loads(request.body), self.addresses["planetary"])
        if name == "sas/v1/token/modiseuwest/modis-061-cogs":
            return json.dumps({"token": "sig=made-up"}).encode()
        if query.get("sig") != "made-up":
            return Reply(status=409)
        day, band = re.fullmatch(r"blob/MOD13A1\.A(\d{7})\.h26v05\.061\.\d+_(\w+)\.tif", name).groups()
        return recent.modis_band(pd.to_datetime(day, format="%Y%j"), band)

    def _star(self, name, query, request):
        year, week = re.fullmatch(r"VHP\.G04\.C07\.j01\.P(\d{4})(\d{3})\.SM\.SMN\.tif", name).groups()
        start = pd.Timestamp(year) + pd.Timedelta(weeks=int(week) - 1)
        return recent.star_week(start) if year >= "2024" and start < self.today else None

    def _worldcover(self, name, query, request):
        tile = re.fullmatch(r"v200/2021/map/ESA_WorldCover_10m_2021_v200_(\w{7})_Map\.tif", name)[1]
        corner = {"N39E108": (108, 39), "N39E105": (105, 39)}.get(tile)
        with self._building:
            return corner and recent.worldcover_tile(*corner)

    def _power(self, name, query, request):
        if (
            name != "temporal/daily/point"
            or query["community"] != "AG"
            or query["start"] < "1981"
            or "user" in query
        ):
            return Reply(
                json.dumps({"header": "Failed", "messages": ["A parameter is wrong."]}).encode(), 422
            )
        place = float(query["longitude"]), float(query["latitude"])
        parameters, end = tuple(query["parameters"].split(",")), min(query["end"], f"{self.today:%Y%m%d}")
        return world.power_reply(*place, parameters, query["start"], end, self.today)

    def _copernicus(self, name, query, request):
        tiles = {
            f"Copernicus_DSM_COG_30_N{lat}_00_{'W' if lon < 0 else 'E'}{abs(lon):03}_00_DEM": (lon, lat)
            for lon in (*range(106, 112), 179, -180, -115)
            for lat in (*range(38, 43), 53)
            if (lon, lat) not in self.sea
        }
        if name == "tileList.txt":
            return "\r\n".join(tiles).encode()
        corner = tiles.get(re.fullmatch(r"(\w+)/\1\.tif", name)[1])
        return corner and maps.dem_tile(*corner, self.overviews)

    def _zenodo(self, name, query, request):
        with self._building:
            archives = {
                ARCHIVE.format(*span): maps.ndvi_archive(*span, self.archive_folder) for span in SPANS
            }
        if name == "api/records/8253971":
            files = [
                {"key": key, "size": len(content), "checksum": f"md5:{hashlib.md5(content).hexdigest()}"}
                for key, content in archives.items()
            ]
            return json.dumps({"files": files}).encode()
        return archives.get(name.removeprefix("records/8253971/files/"))

    def _hydrobasins(self, name, query, request):
        return maps.basins(name.removesuffix(".zip"))

    def _natural_earth(self, name, query, request):
        return maps.provinces(name.removesuffix(".zip"))

    def _terraclimate(self, name, query, request):
        if name != f"agg_terraclimate_{query['var']}_1950_CurrentYear_GLOBE.nc":
            return b""
        months = pd.date_range(query["time_start"][:10], query["time_end"][:10], freq="MS")
        edges = (float(query[edge]) for edge in ("west", "south", "east", "north"))
        return maps.terraclimate(
            *edges, months[months < self.files.get("terraclimate's end", "2026")], query["var"]
        )

    def _gldas(self, name, query, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Reply(status=302, headers={"Location": f"{self.addresses['earthdata']}/oauth/authorize"})
        collection, month = re.fullmatch(
            r"collections/(C\d+)-GES_DISC/granules/GLDAS_NOAH025_M\.2\.(?:[01]):GLDAS_NOAH025_M\.A(\d{6})\.02[01]\.nc4\.dap\.nc4",
            name,
        ).groups()
        if not (month <= "201412" if collection == "C1233767569" else "200001" <= month <= "202609"):
            return None
        rows, columns = (
            tuple(map(int, pair)) for pair in re.findall(r"\[(\d+):(\d+)\]", query["dap4.ce"])[:2]
        )
        with NETCDF_LOCK:  # this server shares its process, and so HDF5, with the client
            return maps.gldas(rows, columns, pd.Timestamp(f"{month}01"))

    def _earthdata(self, name, query, request):
        if name != "api/users/find_or_create_token":
            return LOGIN_PAGE
        if (
            request.headers.get("Authorization")
            != f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        ):
            return Reply(json.dumps({"error": "invalid_credentials", "sent": request.headers}).encode(), 401)
        return json.dumps({"access_token": TOKEN, "token_type": "Bearer"}).encode()
