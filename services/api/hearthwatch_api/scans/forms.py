"""Multipart forms that have one file and a few short fields."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from hearthwatch_api.scans.upload import Upload
from hearthwatch_api.shapes import Body

B = TypeVar("B", bound=Body)


def form_schema(fields: type[Body], *, needs_file: bool = True) -> dict[str, Any]:
    schema = fields.model_json_schema()
    schema["required"] = ["file"] if needs_file else []
    schema["properties"]["file"] = {"type": "string", "format": "binary"}
    content = {"multipart/form-data": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}


def fields_of(request: Request, upload: Upload, fields: type[B]) -> B:
    """They may be in the query instead. An empty one counts as left out, as browsers send it."""
    given = {**request.query_params, **upload.fields}
    try:
        return fields.model_validate({name: value for name, value in given.items() if value})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@asynccontextmanager
async def received(
    request: Request, *, needs_file: bool = True
) -> AsyncIterator[tuple[Upload, IO[bytes]]]:
    """Unlike FastAPI's own forms, this reads nothing until the caller is known."""
    with TemporaryFile() as file:
        upload = Upload(file, needs_file=needs_file)
        await upload.receive(request)
        file.seek(0)
        yield upload, file
