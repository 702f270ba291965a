import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from reportgen.results.file import dump_results
from reportgen.results.schema import PUBLISHED, dump_schema

SCHEMA = (Path(__file__).parents[2] / PUBLISHED).read_text(encoding="utf-8")
VALIDATOR = Draft202012Validator(json.loads(SCHEMA))


def test_the_published_schema_is_current():
    is_current = dump_schema() == SCHEMA
    assert is_current, "Run: python -m reportgen.results.schema"


def test_it_is_a_schema_that_real_results_meet(complete, partial):
    Draft202012Validator.check_schema(VALIDATOR.schema)
    for dossier in (complete, partial):
        assert list(VALIDATOR.iter_errors(json.loads(dump_results(dossier.results)))) == []


@pytest.mark.parametrize(
    "changes", [{"format_version": 2}, {"verdict.code": "approved"}, {"performance.auroc": 0.9}]
)
def test_it_refuses_other_files(edited, partial, changes):
    assert not VALIDATOR.is_valid(json.loads(edited(partial, changes).read_bytes()))
