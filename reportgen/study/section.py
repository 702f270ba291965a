"""What every table of a study file has in common."""

import unicodedata
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reportgen.errors import did_you_mean

Label = bool | int | float | str
Probability = Annotated[float, Field(gt=0, lt=1)]


def fold_name(name: object) -> str:
    """The form in which typed names and labels are compared: no case, no stray spaces."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()


def fold_keyword(word: object) -> str:
    """`Random over`, `random-over` and `random_over` are one keyword."""
    return "_".join(fold_name(word).replace("-", " ").replace("+", " ").split())


def _takes_keywords(annotation: Any) -> bool:
    return get_origin(annotation) is Literal or any(map(_takes_keywords, get_args(annotation)))


def _takes_list(annotation: Any) -> bool:
    return get_origin(annotation) is tuple or any(
        get_origin(option) is tuple for option in get_args(annotation)
    )


def _fold_keywords(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_fold_keywords(item) for item in value]
    if isinstance(value, dict):
        return {_fold_keywords(key): item for key, item in value.items()}
    # Punctuation, such as a decimal mark, is its own keyword.
    return fold_keyword(value) if isinstance(value, str) and len(value) > 1 else value


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        tidy: dict[str, Any] = {}
        for typed_key, value in typed.items():
            key = fold_keyword(typed_key)
            if key not in cls.model_fields:
                raise ValueError(
                    f"'{typed_key}' is not a key here.{did_you_mean(key, cls.model_fields)}"
                )
            if key in tidy:
                raise ValueError(f"'{key}' is given twice. Keep one.")
            annotation = cls.model_fields[key].annotation
            if _takes_list(annotation) and isinstance(value, Label):
                value = [value]
            tidy[key] = _fold_keywords(value) if _takes_keywords(annotation) else value
        return tidy
