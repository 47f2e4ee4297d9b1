"""The error with which a served model refuses a request."""

import json

from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from gnnrun.errors import InputError


class BadRequest(MlflowException, InputError):
    """MLflow's server answers this with status 400. It would hide the message of any other error, and log its stack."""

    def __init__(self, error: InputError) -> None:
        MlflowException.__init__(self, str(error), error_code=BAD_REQUEST)

    def serialize_as_json(self) -> str:
        """The server puts the whole request in front of `message`, which would bury it under megabytes of rows."""
        return json.dumps({"error_code": self.error_code, "message": str(self)})
