"""What it takes to make the same dossier again."""

import datetime

from reportgen.results.base import Result


class Provenance(Result):
    created: datetime.datetime
    versions: dict[str, str]
    logo: str | None = None  # a PNG, in base64
