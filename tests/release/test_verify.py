import gzip
import hashlib
import json

import pytest

import reportgen


def rewrite_checksums(folder):
    files = (path for path in folder.iterdir() if path.name != "SHA256SUMS")
    lines = (f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
    (folder / "SHA256SUMS").write_text("".join(lines))


def failures(result):
    assert result.exit_code == 1
    return [line[6:] for line in result.output.splitlines() if line.startswith("FAIL")]


@pytest.fixture
def saved(edited, complete, tmp_path):
    """The folder of the complete dossier, with these changes to its results."""

    def save(changes=None):
        reportgen.load(edited(complete, changes)).save(folder := tmp_path / "saved", "json")
        return folder

    return save


def test_an_untouched_dossier_verifies_and_claims_no_more(run, folder, partial):
    (folder / "notes.txt").write_text("mine")
    result = run("verify", folder)
    assert result.exit_code == 0
    assert result.output.count("\nok    ") == 6
    for words in (partial.id, "note  notes.txt", "change, not authorship"):
        assert words in result.output


def test_changed_and_missing_files_are_named(run, folder):
    (folder / "clinician.pdf").write_bytes(b"%PDF")
    (folder / "technical.html").unlink()
    assert failures(run("verify", folder)) == [
        "clinician.pdf: changed since it was written.",
        "technical.html: missing.",
    ]


def test_a_report_struck_from_the_checksums_fails(run, folder):
    first, *rest = (folder / "SHA256SUMS").read_text().splitlines(keepends=True)
    (folder / "SHA256SUMS").write_text("".join(rest))
    (failure,) = failures(run("verify", folder))
    assert failure.startswith(f"{first.split()[1]}: not in SHA256SUMS")


@pytest.mark.parametrize("content", [None, b"", b"\xff\x00", b"0" * 64 + b"  ../other\n"])
def test_without_a_sound_list_of_checksums_it_fails(run, folder, content):
    checksums = folder / "SHA256SUMS"
    checksums.unlink() if content is None else checksums.write_bytes(content)
    (failure,) = failures(run("verify", folder))
    assert failure.startswith("SHA256SUMS: missing" if content is None else "SHA256SUMS: damaged")


def test_reports_of_other_results_fail_despite_new_checksums(run, folder):
    results = folder / "results.json"
    results.write_bytes(results.read_bytes().replace(b'"goals_missed"', b'"no_net_benefit"', 1))
    rewrite_checksums(folder)
    found = failures(run("verify", folder))
    assert len(found) == 5
    assert all("another id" in failure for failure in found)


def test_a_dossier_from_a_newer_version_can_be_verified(run, tmp_path):
    (tmp_path / "results.json").write_text('{"format_version": 99}')
    rewrite_checksums(tmp_path)
    assert run("verify", tmp_path).exit_code == 0


def test_what_is_no_dossier_or_no_file_is_bad_input(run, folder, tmp_path):
    for arguments in ([tmp_path], [tmp_path / "absent"], [folder, "--model", tmp_path / "absent"]):
        assert run("verify", *arguments).exit_code == 2


def test_the_data_file_is_confirmed_by_its_bytes(run, saved, table_file, tmp_path):
    folder = saved()
    assert run("verify", folder, "--data", table_file).exit_code == 0
    (unpacked := tmp_path / "clinic.csv").write_bytes(gzip.decompress(table_file.read_bytes()))
    assert "not, byte for byte" in failures(run("verify", folder, "--data", unpacked))[0]


def test_the_training_and_test_tables_are_told_apart(run, saved, complete, table_file, tmp_path):
    (later := tmp_path / "later.csv").write_bytes(b"later")
    first = complete.results.cohort.review.sources[0].model_dump()
    second = first | {"sha256": hashlib.sha256(b"later").hexdigest()}
    folder = saved({"cohort.review.sources": [first, second]})
    output = run("verify", folder, "--data", table_file, "--data", later).output
    assert "clinic.csv.gz: this is the table that the model was trained on" in output
    assert "later.csv: this is the table that the model was tested on" in output


def test_a_dataframe_cannot_be_confirmed(run, folder, table_file):
    assert "cannot be confirmed" in failures(run("verify", folder, "--data", table_file))[0]


def test_changed_results_confirm_nothing(run, saved, table_file):
    folder = saved()
    (folder / "results.json").write_bytes((folder / "results.json").read_bytes() + b" ")
    assert "without an unchanged" in failures(run("verify", folder, "--data", table_file))[-1]


def test_a_saved_model_is_confirmed_by_its_record(run, saved, complete, tmp_path):
    complete.save_models(models := tmp_path / "models")
    folder, model, record = saved(), models / "main.skops", models / "main.json"
    assert run("verify", folder, "--model", model).exit_code == 0
    assert run("verify", models).exit_code == 0
    written = json.loads(record.read_bytes())
    for change, words in (
        ({"sha256": "0"}, "changed since"),
        ({"fingerprint": "0"}, "about another model"),
        ({"fingerprint": None}, "one setting's model"),
    ):
        record.write_text(json.dumps(written | change))
        assert words in failures(run("verify", folder, "--model", model))[0]


def test_a_fitted_model_is_confirmed_by_its_bytes(run, complete, table_file, tmp_path):
    complete.save_models(tmp_path / "models")
    model = (tmp_path / "models" / "main.skops").rename(tmp_path / "released.skops")
    folder = tmp_path / "dossier"
    reportgen.build(table_file, "relapse", model, only="cohort", jobs=1).save(folder, "json")
    assert run("verify", folder, "--model", model).exit_code == 0
    model.write_bytes(model.read_bytes() + b" ")
    assert "not the model file" in failures(run("verify", folder, "--model", model))[0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "a model that reportgen trained"),
        ({"study.model": {"file": "blank.skops"}}, "unfitted estimator"),
        ({"workflow.model.origin": "fitted"}, "passed from Python"),
        ({"workflow.model.origin": "risks"}, "column of risks"),
    ],
)
def test_it_says_why_a_model_cannot_be_confirmed(run, saved, tmp_path, changes, words):
    (model := tmp_path / "model.json").write_text("[]")
    (failure,) = failures(run("verify", saved(changes), "--model", model))
    assert "cannot be confirmed" in failure and words in failure
