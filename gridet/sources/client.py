"""Requests to the services: identified, rate-limited, retried, and moved to a mirror on failure."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import tenacity
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from gridet.sources.service import Absent, Broken, PastEnd, Refused, Service, SourceError
from gridet.sources.settings import FetchSettings
from gridet.version import __version__

Result = TypeVar("Result")

LONGEST_WAIT = 120
# A service that has failed on this many files is down, and is not waited for again.
MOST_FAILURES = 3
TRY_AGAIN = "Finished downloads are kept, so run the command again later."
SAMPLE = "The bundled sample works offline: gridet simulate --region imsyrb"


class _Session(requests.Session):
    """requests would send a `default` netrc login to every host. Here only explicit headers carry one."""

    def __init__(self, contact: str) -> None:
        super().__init__()
        self.auth = lambda request: request
        about = "; ".join(filter(None, ["evapotranspiration mapping", contact]))
        self.headers["User-Agent"] = f"gridet/{__version__} ({about})"

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        if self.should_strip_auth(response.request.url, prepared_request.url):
            prepared_request.headers.pop("Authorization", None)


class Client:
    """The requests of one fetch. Threads may share it.

    `used` has the titles of the services that delivered, and `failures` says what the fetch had to do
    without.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self.used: set[str] = set()
        self.failures: dict[str, str] = {}
        self._session = _Session(settings.contact)
        self._lost_files: Counter[str] = Counter()
        self._online = False
        self._failed: set[str] = set()
        self._proven: set[str] = set()
        self._recent: dict[str, deque[float]] = defaultdict(deque)
        self._pacing = threading.Lock()

    def close(self) -> None:
        self._session.close()

    def addresses(self, service: Service) -> tuple[str, ...]:
        return getattr(self.settings.addresses, service.key)

    @contextmanager
    def optional(self, name: str, stand_in: str, *unused: Service) -> Iterator[None]:
        """A step that the fetch can do without. If it fails, that is noted, and `unused` get no credit."""
        try:
            yield
        except SourceError as error:
            self.failures[name] = f"{error.what} {stand_in}"
            self.used -= {service.title for service in unused}

    def give_up(self, service: Service, error: SourceError, stand_in: str = "") -> None:
        """Note that the run goes on without a file. Only a service's first such file is named."""
        self.failures.setdefault(service.key, f"{error.what} {stand_in or service.stand_in}")

    def persist(
        self, service: Service, what: str, action: Callable[[str], Result], optional: bool = False
    ) -> Result:
        """`action(base address)`, tried until it gives a sound result. An `optional` file may be absent."""
        settings, addresses = self.settings, self.addresses(service)
        if self._lost_files[service.key] >= MOST_FAILURES:
            raise SourceError(f"{service.title} keeps failing.", f"{TRY_AGAIN} {service.way_around}")
        backoff = tenacity.wait_exponential(settings.backoff) + tenacity.wait_random(0, settings.backoff)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            stop=tenacity.stop_after_attempt(settings.attempts),
            wait=lambda state: min(max(backoff(state), _asked_wait(state)), LONGEST_WAIT),
            reraise=True,
        )
        failures: list[tuple[str, Exception]] = []
        for base in sorted(addresses, key=self._failed.__contains__):
            try:
                result = retrying(action, base)
            except (Broken, SourceError, requests.RequestException) as error:
                # A mirror that has delivered nothing may have been retired, and lack every file.
                if not (optional and isinstance(error, Absent)):
                    self._failed.add(base)
                elif base == addresses[0] or base in self._proven:
                    raise
                failures.append((urlsplit(base).netloc, error))
            else:
                self._proven.add(base)
                return result
        self._lost_files[service.key] += 1
        reasons = "; ".join(dict.fromkeys(f"{host}: {_reason(error)}" for host, error in failures))
        offline = not self._online and all(_unreachable(error) for _, error in failures)
        advice = "This machine seems to be offline." if offline else f"{TRY_AGAIN} {service.way_around}"
        raise SourceError(
            f"{service.title} did not deliver {what} ({reasons}).", f"{advice.strip()} {SAMPLE}"
        ) from None

    @contextmanager
    def request(
        self,
        service: Service,
        url: str,
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        body: Any = None,
    ) -> Iterator[requests.Response]:
        """One streamed reply with a status of success. `body` is sent as JSON."""
        self._pace(service)
        timeout = (self.settings.connect_timeout, self.settings.timeout)
        with self._session.request(
            method, url, headers=headers, json=body, timeout=timeout, stream=True
        ) as reply:
            self._online = True
            if reply.status_code not in (200, 201, 206):
                raise _failure(reply, quote=not (headers and "Authorization" in headers))
            yield reply

    def read_range(self, service: Service, url: str, start: int, stop: int) -> bytes:
        """Bytes `start` to `stop`, or to the file's end if that comes first."""
        with self.request(service, url, range_headers(start, stop)) as reply:
            if reply.status_code == 206:
                require_start(reply, start)
                return reply.content
            if start:
                raise Broken("it ignored a request for part of the file")
            return reply.content[:stop]

    def _may_pass(self, error: BaseException) -> bool:
        if _unreachable(error):
            return self._online  # if nothing has answered yet, the machine is offline: do not retry
        return isinstance(error, Broken | requests.RequestException)

    def _pace(self, service: Service) -> None:
        if service.per_minute:
            with self._pacing:
                recent = self._recent[service.key]
                if len(recent) == service.per_minute:
                    time.sleep(max(recent.popleft() + 60 - time.monotonic(), 0))
                recent.append(time.monotonic())


def range_headers(start: int, stop: int | None = None) -> dict[str, str]:
    return {"Range": f"bytes={start}-{'' if stop is None else stop - 1}", "Accept-Encoding": "identity"}


def require_start(reply: requests.Response, start: int) -> None:
    if not reply.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
        raise Broken("it sent another part of the file than was asked for")


def _failure(reply: requests.Response, quote: bool) -> Exception:
    """The error for a failed reply. It never quotes the reply to a login, which might repeat it."""
    status = f"HTTP {reply.status_code}"
    body = next(reply.iter_content(2000), b"").decode(errors="replace")
    if reply.status_code == 416:
        return PastEnd(status)
    if reply.status_code in (408, 429) or reply.status_code >= 500:
        return Broken(status, _retry_after(reply))
    if reply.status_code == 404 and "NoSuchBucket" not in body:
        absent = Absent(f"{status}, no such file")
        absent.certain = "NoSuchKey" in body
        return absent
    if reply.status_code in (401, 403):
        return Refused(f"{status}, access refused")
    words = "".join(filter(str.isprintable, " ".join(body.split())))[:300]
    return SourceError(f"{status}, {words}" if quote and words and not words.startswith("<") else status)


def _retry_after(reply: requests.Response) -> float:
    try:
        if "Retry-After" in reply.headers:
            return Retry().parse_retry_after(reply.headers["Retry-After"])
        if reply.status_code == 429:
            return float(reply.headers.get("X-RateLimit-Reset", 0)) - time.time()
    except (InvalidHeader, ValueError):
        pass
    return 0


def _asked_wait(state: tenacity.RetryCallState) -> float:
    return getattr(state.outcome and state.outcome.exception(), "wait", 0)


def _unreachable(error: BaseException) -> bool:
    return isinstance(error, requests.ConnectionError) and isinstance(error.args[0], MaxRetryError)


def _reason(error: Exception) -> str:
    """Why a request failed, in our words, since requests' own messages hold addresses and headers."""
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection; behind a proxy, set REQUESTS_CA_BUNDLE"
    if _unreachable(error):
        return "no connection"
    if isinstance(error, requests.RequestException):
        return "the reply timed out or broke off"
    return str(error).rstrip(".")
