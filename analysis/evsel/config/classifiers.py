"""Settings of the classifiers and their training."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, Tag

from evsel.config.base import Expression, Model, Text, Whole, setting, variant

MAX_FOLDS = 50

NegativeWeights = Literal["drop", "absolute", "reweight"]


class Classifier(Model):
    """A model and its parameters."""

    model: Literal["logistic", "forest", "boosting"] = setting("The kind of classifier.")
    params: dict[str, Any] = setting("Parameters that replace the model's defaults.", {})
    negative_weights: NegativeWeights | None = setting("Replaces the analysis's.", None)


class FoldsBy(Model):
    """Folds that the user assigns."""

    by: Expression = setting("A whole number for each event; each value is one fold.")


Folds = Annotated[
    Annotated[Whole, Field(ge=2, le=MAX_FOLDS), Tag("<count")] | Annotated[FoldsBy, Tag("<by")],
    variant(lambda value: "by" if isinstance(value, dict) else "count"),
]


class Classifying(Model):
    """The keys of an analysis that say what is trained."""

    features: list[Expression] = setting("The classifiers' inputs: names or expressions.", [])
    classifiers: dict[Text, Classifier] = setting("Omitted: the analysis is cut-based.", {})
    use: Text | None = setting("The classifier whose cut the result uses. Omitted: the first.", None)
    folds: Folds = setting("The number of folds, or `{by: expression}`.", 5)
    negative_weights: NegativeWeights = setting("How training treats negative weights.", "drop")

    @property
    def classifier_in_use(self) -> str | None:
        """The classifier whose cut the result uses; None in a cut-based analysis."""
        return self.use or next(iter(self.classifiers), None)
