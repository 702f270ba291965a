"""The JSON Schema of results.json. `python -m reportgen.results.schema` publishes it."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from reportgen.results.dossier import FORMAT_VERSION, Results

PUBLISHED = Path("docs/results.schema.json")


class WithoutFieldTitles(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def dump_schema() -> str:
    schema = Results.model_json_schema(mode="serialization", schema_generator=WithoutFieldTitles)
    schema["properties"]["format_version"] = {"const": FORMAT_VERSION}
    schema["required"].insert(0, "format_version")
    schema["title"] = f"reportgen results.json, format version {FORMAT_VERSION}"
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=1) + "\n"


if __name__ == "__main__":
    PUBLISHED.write_text(dump_schema(), encoding="utf-8", newline="\n")
