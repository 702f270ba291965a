"""A rival's HTML report on a fitted forest. It runs in that rival's own environment.

python rivals.py RIVAL TRAINING.csv HELD_OUT.csv FOLDER
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

rival, training, held_out, folder = sys.argv[1], *map(Path, sys.argv[2:])
folder.mkdir(exist_ok=True)
rows = pd.read_csv(held_out)
outcome = rows.pop("Biopsy")

# Each environment has its own scikit-learn. The first run, which is the slowest, fits the forest.
saved = folder / "forest.pickle"
if not saved.exists():
    from sklearn.ensemble import RandomForestClassifier

    table = pd.read_csv(training)
    forest = RandomForestClassifier(100, min_samples_leaf=5, random_state=0)
    saved.write_bytes(pickle.dumps(forest.fit(table.drop(columns="Biopsy"), table["Biopsy"])))
forest = pickle.loads(saved.read_bytes())

if rival == "explainerdashboard":
    from explainerdashboard import ClassifierExplainer, ExplainerDashboard

    # Performance and ranking only, as reportgen is asked for.
    others = ("contributions", "whatif", "shap_dependence", "shap_interaction", "decision_trees")
    explainer = ClassifierExplainer(forest, rows, outcome)
    ExplainerDashboard(explainer, **dict.fromkeys(others, False)).save_html(
        str(folder / "report.html")
    )
else:
    from shapash import SmartExplainer

    explainer = SmartExplainer(model=forest)
    explainer.compile(x=rows, y_target=outcome)
    explainer.generate_report(output_file=str(folder / "report.html"), y_test=outcome)
