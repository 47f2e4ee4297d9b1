"""The one way that gnnrun downloads a file. Import it only to download: its libraries are slow to load."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import pooch
import requests
from tqdm import tqdm

TIMEOUT_SECONDS = 30.0
CHUNK_BYTES = 2**16


def download(url: str, path: Path) -> None:
    """Saves `url` as `path`, and shows the progress. Raises `ConnectionError` with the cause in plain words.

    It verifies TLS certificates, and follows `https_proxy`, `http_proxy` and `no_proxy`.
    """
    in_terminal = sys.stderr.isatty()
    if not in_terminal:
        print(f"Downloading {url}", file=sys.stderr)
    # pooch sets the true total, but ignores a bar that starts without one.
    with tqdm(desc=path.name, total=1, unit="B", unit_scale=True, leave=False, disable=not in_terminal) as bar:
        downloader = pooch.HTTPDownloader(
            progressbar=bar, chunk_size=CHUNK_BYTES, timeout=TIMEOUT_SECONDS, hooks={"response": _require_tls}
        )
        try:
            downloader(url, path, None)
        except requests.RequestException as error:
            raise ConnectionError(_plain_cause(error, url)) from error


def _require_tls(response: requests.Response, **request_options: Any) -> None:
    """Refuses a redirect from https to a plain address, which anybody on the way could answer."""
    if not response.is_redirect or urlsplit(response.url).scheme != "https":
        return
    next_url = urljoin(response.url, response.headers["location"])
    if urlsplit(next_url).scheme != "https":
        raise ConnectionError(f"{response.url} leads to an address without TLS")


def _plain_cause(error: requests.RequestException, url: str) -> str:
    """Replaces the library's own text, which is long and may quote a proxy's address with its password."""
    host = urlsplit(url).netloc
    match error:
        case requests.exceptions.ProxyError() | requests.exceptions.InvalidURL() | requests.exceptions.InvalidSchema():
            return "the proxy in https_proxy or http_proxy does not work"
        case requests.exceptions.SSLError():
            return (
                f"the TLS certificate of {host} could not be verified; "
                "if your network has its own authority, set REQUESTS_CA_BUNDLE to its certificate"
            )
        case requests.HTTPError() if error.response is not None:
            return f"{url} answered {error.response.status_code} {error.response.reason}"
        case requests.exceptions.ChunkedEncodingError():
            return f"{host} broke off"
        case requests.Timeout() | requests.ConnectionError():
            return f"{host} cannot be reached, or sent nothing for {TIMEOUT_SECONDS:g} seconds"
    return f"{type(error).__name__} from {host}"
