"""Whether a dossier is about a given model or data file. Neither is ever loaded, only hashed."""

import json
from pathlib import Path
from typing import Any

from reportgen.release.folder import sha256
from reportgen.results.dossier import Results
from reportgen.results.review import FRAME_NAME
from reportgen.results.verification import DataAnswer, ModelAnswer


def about_data(results: Results, path: Path) -> DataAnswer:
    sources, checksum = results.cohort.review.sources, sha256(path)
    if checksum == sources[-1].sha256:
        return "test_table" if len(sources) > 1 else "only_table"
    if checksum == sources[0].sha256:
        return "training_table"
    return "from_frame" if any(source.name == FRAME_NAME for source in sources) else "other_table"


def about_model(results: Results, path: Path) -> ModelAnswer:
    model, checksum = results.workflow.model, sha256(path)
    if checksum == model.fingerprint:
        return "same_model"
    if model.origin == "risks":
        return "risk_column"
    if record := _saved_record(path):
        return _about_saved_model(record, checksum, model.fingerprint)
    if results.study.model.file:
        return "other_model" if model.origin == "fitted" else "unfitted_file"
    return "from_python" if model.origin == "fitted" else "trained_here"


def _about_saved_model(record: dict[str, Any], checksum: str, fingerprint: str) -> ModelAnswer:
    if record["sha256"] != checksum:
        return "saved_model_changed"
    if record["fingerprint"] is None:
        return "saved_for_setting"
    return "saved_model" if record["fingerprint"] == fingerprint else "saved_with_other_dossier"


def _saved_record(model: Path) -> dict[str, Any] | None:
    """What `--save-models` wrote beside the model, if it did."""
    try:
        record = json.loads(model.with_suffix(".json").read_bytes())
    except (OSError, ValueError):
        return None
    is_record = isinstance(record, dict) and {"sha256", "fingerprint"} <= record.keys()
    return record if is_record else None
