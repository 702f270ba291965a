"""The check step of the documented CI job, run as a runner would."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

MANUAL = (Path(__file__).parents[2] / "docs" / "release.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("folders", "written"),
    [
        (["dossier"], ["junit.xml"]),
        (["dossier", "previous"], ["changes.html", "changes.pdf", "junit.xml"]),
    ],
)
def test_the_check_step_passes_on_a_first_and_a_later_release(complete, tmp_path, folders, written):
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    (step,) = (s for s in workflow["jobs"]["dossier"]["steps"] if s.get("name") == "Check")
    for name in folders:
        complete.save(tmp_path / name, "json")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary"}
    subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=environment, check=True)
    assert sorted(file.name for file in (tmp_path / "checks").iterdir()) == written
    assert "Release check passed" in (tmp_path / "summary").read_text(encoding="utf-8")
