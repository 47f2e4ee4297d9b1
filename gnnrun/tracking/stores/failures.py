"""Saying in a line why MLflow failed."""

import re
from http import HTTPStatus

LOGIN_ADVICE = "set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
NOISE = re.compile(
    r"\[SQL: .*"  # The statement that failed, with all its values.
    r"|\(Background on this error at: .*"
    r"|\.? Response (body|text): '?\s*(<.*|'$)",  # A web page from a proxy, or nothing.
    re.DOTALL,
)


def describe_failure(error: BaseException) -> str:
    """MLflow's own words are kept whole, since they often end in the remedy. They may hold a password."""
    import requests

    if _http_status(error) == HTTPStatus.UNAUTHORIZED:
        return f"401 Unauthorized, the login is missing or wrong: {LOGIN_ADVICE}"
    # MLflow raises an error of its own while it handles that of the request.
    for link in (error, error.__context__):
        if isinstance(link, requests.exceptions.SSLError):
            return "no secure connection: if the server has its own certificate, set MLFLOW_TRACKING_SERVER_CERT_PATH"
        if isinstance(link, requests.ConnectionError | requests.Timeout):
            return "no answer"
    return NOISE.sub("", str(error)) or type(error).__name__


def _http_status(error: BaseException) -> int | None:
    import requests
    from mlflow.exceptions import MlflowException

    if isinstance(error, MlflowException):
        return error.get_http_status_code()
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return None
