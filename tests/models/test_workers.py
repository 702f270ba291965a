import subprocess
import sys

import pytest

from reportgen import build
from reportgen.engine.bench import Bench
from reportgen.progress import Progress

SCRIPT = """
import reportgen
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    pass

table = load_breast_cancer(as_frame=True).frame
one, two = (reportgen.build(table, "target", Mine(), only="curves", jobs=n) for n in (1, 2))
print(one.results.performance == two.results.performance)
"""


def test_workers_need_no_main_guard(tmp_path):
    (path := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=120)
    assert done.stdout == "True\n", done.stderr


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    spec = {"cls": distributed.Scheduler, "options": local | {"dashboard": False}}
    with distributed.SpecCluster(scheduler=spec) as scheduler:
        address = scheduler.scheduler_address
        words = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        words += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
        words += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(words) for _ in range(2)]
        try:
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=60)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_dask_gives_the_local_figures_even_if_a_worker_dies(cluster, ward, monkeypatch):
    (address, workers), sent, state = cluster, [], Bench.__getstate__

    class Killer(Progress):
        def advance(self, share):
            workers[0].kill()

    def figures(**keys):
        study = {"ladder": {"steps": 1}, "validation": {"repeats": 2}}
        results = build(ward, "ill", study=study, only="ranking,ladder", **keys).results
        return results.performance, results.ranking, results.ladder

    local = figures(jobs=1)
    monkeypatch.setattr(Bench, "__getstate__", lambda bench: sent.append(1) or state(bench))
    assert figures(scheduler=address) == local
    assert len(sent) == 1
    assert figures(scheduler=address, progress=Killer()) == local
    assert workers[0].poll() is not None
