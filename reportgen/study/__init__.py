"""The study file as validated models."""

from reportgen.study.file import load_study, parse_study
from reportgen.study.schema import Study

__all__ = ["Study", "load_study", "parse_study"]
