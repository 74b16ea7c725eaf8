"""Settings that say what to compute from each event."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import Tag, model_validator

from evsel.config.base import Expression, Model, OneOrMore, Positive, Text, setting, variant


class PythonDefine(Model):
    """A variable computed by the user's own function."""

    python: str = setting(
        "`module:function`. The module is looked for beside the YAML file, then in the working "
        "directory, then among the installed packages.",
        pattern=r"^\w+(\.\w+)*:\w+$",
    )
    needs: Annotated[list[Expression], OneOrMore] = setting(
        "The function's arguments, in order. Each arrives as an awkward array.", min_length=1
    )
    per: Expression | None = setting(
        "The collection for which the function returns one value per object. Omitted: one per event.", None
    )


Define = Annotated[
    Annotated[Expression, Tag("<expression")] | Annotated[PythonDefine, Tag("<python")],
    variant(lambda value: "python" if isinstance(value, dict) else "expression"),
]


class Object(Model):
    """A collection of particles, or one pair of them. It has one of `from`, `merge` and `pair`."""

    source: Text | None = setting(
        "The prefix of the branches (`Jet` finds `Jet_*`, `Jet.*` or `Jet:*`), or another object.",
        None,
        alias="from",
    )
    merge: list[Text] | None = setting("Collections to join, in this order.", None, min_length=2)
    pair: Text | None = setting("The collection from which to choose one pair.", None)
    without: Annotated[list[Text], OneOrMore] = setting("Pairs whose members are left out.", [])
    fields: dict[Text, Expression] = setting("Fields to add or replace, such as `pt: PT / 1000`.", {})
    keep: Expression | None = setting("The condition that each object must meet.", None)
    away_from: dict[Text, Positive] = setting("The smallest allowed ΔR to each of these objects.", {})
    sort: Expression | None = setting("Sorts by this, rising; `-pt` puts the hardest first.", None)
    require: Expression | None = setting("The condition that a pair `a`, `b` must meet.", None)
    best: Expression | None = setting("The pair with the smallest value wins. Omitted: the first.", None)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.source, self.merge, self.pair].count(None) != 2:
            raise ValueError("an object needs exactly one of 'from', 'merge' and 'pair'")
        if self.pair is None and (self.require or self.best):
            raise ValueError("'require' and 'best' belong to 'pair'; use 'keep' and 'sort' for a collection")
        if self.merge and len(set(self.merge)) < len(self.merge):
            raise ValueError("'merge' lists a collection twice; remove one")
        return self
