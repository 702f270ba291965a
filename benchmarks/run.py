"""Times whole processes side by side. docs/performance.md gives the method.

python benchmarks/run.py [CASE ...] [--runs N] [--shared ../shared]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import inputs

HERE = Path(__file__).resolve().parent
REPORTGEN = [str(Path(sys.executable).with_name("reportgen"))]
# The plain script's settings, where they are not reportgen's defaults for every table.
SAME_MODEL = {"tree": "min_samples_leaf = 20", "forest": "min_samples_leaf = 5"}
RIVALS = {
    "explainerdashboard": ["explainerdashboard"],
    "shapash": ["shapash[report]", "linkify-it-py<2.1"],
}


def timed(command, runs=1):
    """The fastest run's seconds, the peak of all its processes' memory in GB, and its output."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"DO_NOT_TRACK": "1"}
    best = None
    for _ in range(runs):
        with (inputs.WORK / "output.txt").open("w+") as output:
            started, peak = time.perf_counter(), 0
            process = subprocess.Popen(
                [str(part) for part in command],
                stdout=output,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
            while not has_ended(process):
                peak = max(peak, memory(process.pid))
            if process.returncode:
                sys.exit(f"Failed: {' '.join(map(str, command))}")
            output.seek(0)
            result = time.perf_counter() - started, peak / 2**20, output.read()
        best = min(best or result, result)
    return best


def has_ended(process):
    try:
        process.wait(0.5)
    except subprocess.TimeoutExpired:
        return False
    return True


def memory(pid):
    """In kB, counting a page that processes share once. Zero where there is no /proc."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(map(memory, children))


def build(*arguments, runs=1):
    return timed([*REPORTGEN, "build", *arguments, "--out", inputs.WORK / "dossier"], runs)


def against_script(options, table, kind, repeats):
    data, outcome = getattr(inputs, table)(options.shared)
    study = inputs.study(
        data,
        outcome,
        f'[model]\nkind = "{kind}"\nparams = {{ {SAME_MODEL.get(kind, "")} }}\n'
        f"[validation]\nrepeats = {repeats}",
    )
    ours, _, _ = build(
        study, "--only", "ranking,ladder,resampling", "--formats", "json", runs=options.runs
    )
    script = [sys.executable, options.shared / "baseline" / "plain_script.py", data, outcome, kind]
    theirs, _, printed = timed([*script, "--repeats", repeats], options.runs if ours < 10 else 1)
    results, plain = (
        json.loads((inputs.WORK / "dossier" / "results.json").read_text()),
        json.loads(printed)["ranking"],
    )
    shared = {f["name"] for f in results["ranking"]["features"][:3]} & set(
        list(plain["shapley"])[:3]
    )
    options.ratios.append(theirs / ours)
    return (
        f"{ours:.1f} s against {theirs:.1f} s: {theirs / ours:.1f}×. AUROC "
        f"{results['performance']['auroc']['value']:.3f} and {plain['auroc']:.3f}; "
        f"{len(shared)} of the top 3 shared"
    )


def against_rivals(options):
    held_out, model, training = inputs.fitted_forest(options.shared)
    only = ["--only", "ranking,curves", "--formats", "html"]
    ours, _, _ = build(held_out, "--outcome", "Biopsy", "--model", model, *only, runs=options.runs)
    report = [f"{ours:.1f} s"]
    for rival, packages in RIVALS.items():
        python = inputs.environment(rival, packages)
        theirs, _, _ = timed(
            [python, HERE / "rivals.py", rival, training, held_out, inputs.WORK / rival],
            options.runs + 1,
        )
        report.append(f"{rival} {theirs:.1f} s: {theirs / ours:.1f}×")
    return "; ".join(report)


def dossier(options, table, *arguments):
    data, outcome = table(options.shared)
    seconds, gigabytes, _ = build(data, "--outcome", outcome, *arguments)
    size = (inputs.WORK / "dossier" / "technical.pdf").stat().st_size
    return f"{seconds:.1f} s, {gigabytes:.2f} GB, technical PDF {size / 1000:.0f} kB"


def command(options, arguments):
    return f"{timed(arguments(options.shared), options.runs)[0]:.2f} s"


def render(options):
    dossier(options, inputs.cervical)
    return command(
        options, lambda _: [*REPORTGEN, "render", inputs.WORK / "dossier" / "results.json"]
    )


def sweep(shared):
    return [
        *REPORTGEN,
        "build",
        inputs.twelve_groups(shared),
        "--only",
        "subsets",
        "--formats",
        "json",
        "--out",
        inputs.WORK / "dossier",
    ]


def explain(shared):
    study = inputs.study(*inputs.cervical(shared))
    return [
        *REPORTGEN,
        "explain",
        study,
        "--patients",
        inputs.ten_patients(shared),
        "--out",
        inputs.WORK / "sheets",
    ]


def python_api(shared):
    table = f"pandas.read_csv({str(inputs.cervical(shared)[0])!r}, na_values='?')"
    return [
        sys.executable,
        "-c",
        f"import pandas, reportgen; reportgen.build({table}, 'Biopsy')"
        f".save({str(inputs.WORK / 'dossier')!r})",
    ]


CASES = {
    f"{table}-{kind}": partial(against_script, table=table, kind=kind, repeats=repeats)
    for table, kind, repeats in [
        ("cervical", "tree", 5),
        ("cervical", "logistic", 5),
        ("cervical", "forest", 1),
        ("cervical", "boosting", 1),
        *(("support", kind, 1) for kind in ("tree", "logistic", "forest", "boosting")),
        ("generated", "tree", 1),
    ]
} | {
    "rivals": against_rivals,
    "dossier": partial(dossier, table=inputs.cervical),
    "render": render,
    "help": partial(command, arguments=lambda _: [*REPORTGEN, "--help"]),
    "api": partial(command, arguments=python_api),
    "explain": partial(command, arguments=explain),
    "sweep": partial(command, arguments=sweep),
    "diabetes": lambda options: dossier(
        options,
        lambda shared: (shared / "data" / "diabetic_data.csv.gz", "readmitted"),
        "--positive",
        "<30",
    ),
    "colon": lambda options: dossier(
        options, lambda shared: (shared / "data" / "alon_colon.csv", "labels"), "--positive", "t"
    ),
    "100k-rows": partial(dossier, table=partial(inputs.generated, rows=100_000)),
    "million-rows": partial(dossier, table=partial(inputs.generated, rows=1_000_000)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument(
        "--runs", type=int, default=2, help="runs of each short case; the fastest counts"
    )
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared")
    options = parser.parse_args(namespace=argparse.Namespace(ratios=[]))
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    if not (options.shared / "baseline").is_dir():
        parser.error(f"{options.shared} must hold data/ and baseline/; pass --shared")
    options.shared = options.shared.resolve()
    inputs.WORK.mkdir(exist_ok=True)
    # Fills the caches of bytecode and of compiled kernels.
    for kind in ("tree", "logistic"):
        build(
            inputs.cervical(options.shared)[0],
            "--outcome",
            "Biopsy",
            "--model",
            kind,
            "--only",
            "resampling",
            "--formats",
            "json",
        )
    for case in options.cases or CASES:
        print(f"{case:18} {CASES[case](options)}", flush=True)
    if len(options.ratios) > 1:
        print(f"Geometric mean against the script: {geometric_mean(options.ratios):.1f}×")


if __name__ == "__main__":
    main()
