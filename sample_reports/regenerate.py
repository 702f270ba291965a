"""Rebuilds the sample reports, and the README's picture.

python sample_reports/regenerate.py FOLDER_OF_PUBLIC_TABLES
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pypdfium2
import skops.io
from PIL import Image, ImageOps
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import reportgen
from reportgen.api.demo import demo_table

HERE = Path(__file__).resolve().parent


def heart_study(tables, folder):
    """What a user would bring: two tables and a fitted pipeline."""
    heart = pd.read_csv(tables / "heart_disease_uci.csv")
    numbers = ["Age", "trestbps", "chol", "thalch", "oldpeak"]
    categories = ["sex", "cp", "restecg", "exang"]
    columns = [*numbers, *categories, "HeartDisease"]
    cleveland, budapest = (
        heart[heart.dataset == site][columns] for site in ("Cleveland", "Hungary")
    )
    cleveland.to_csv(folder / "cleveland.csv", index=False)
    budapest.to_csv(folder / "budapest.csv", index=False)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
    )
    model = make_pipeline(prepare, LogisticRegression())
    model.fit(cleveland.drop(columns="HeartDisease"), cleveland.HeartDisease > 0)
    skops.io.dump(model, folder / "model.skops")
    return shutil.copy(HERE / "heart" / "study.toml", folder)


def draw_picture():
    """Page 1 of the clinician edition, beside a page of the technical one."""
    clinician, technical = (
        pypdfium2.PdfDocument(HERE / "cervical" / f"{name}.pdf")
        for name in ("clinician", "technical")
    )
    ladder = next(
        page for page in technical if "AUROC falls" in page.get_textpage().get_text_range()
    )
    pages = [
        ImageOps.expand(page.render(scale=1.3).to_pil(), 1, "#c5cbd4")
        for page in (clinician[0], ladder)
    ]
    picture = Image.new("RGB", (2 * pages[0].width + 20, pages[0].height), "white")
    for number, page in enumerate(pages):
        picture.paste(page, (number * (page.width + 20), 0))
    picture.quantize(128).save(HERE.parent / "docs" / "report.png", optimize=True)


def main(tables):
    cervical = tables / "risk_factors_cervical_cancer.csv"
    for name, data in (("demo", demo_table()), ("cervical", cervical), ("paper", cervical)):
        print(reportgen.build(data, study=HERE / name / "study.toml").save(HERE / name)[0].parent)
    with tempfile.TemporaryDirectory() as folder:
        print(
            reportgen.build(study=heart_study(tables, Path(folder))).save(HERE / "heart")[0].parent
        )
    draw_picture()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
