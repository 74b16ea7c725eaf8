"""The data sets that the workflow can generate. It needs their file names before it imports a generator."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import field_validator

from evsel.config.base import Model, Text, Whole, setting
from evsel.errors import suggest


@dataclass(frozen=True)
class ToySet:
    """One value of `toys: {set: ...}`."""

    writer: str
    """A function of `(folder, *, seed)`, as `module:function` under `evsel.toys`."""
    stems: tuple[str, ...]
    """The files that it writes, without `.root`."""
    takes_cores: bool = False


_TWO_CLASSES = ("signal", "background")
_DEMO = ("WH", "wjets", "top", "diboson", "data_A", "data_B")

TOY_SETS = {
    "demo": ToySet("demo:write_demo", _DEMO, takes_cores=True),
    # Classification
    "rare_signal": ToySet("gaussian:write_rare_signal", _TWO_CLASSES),
    "wine": ToySet("classic:write_wine", ("cultivar_0", "cultivar_1", "cultivar_2")),
    "xor": ToySet("puzzles:write_xor", _TWO_CLASSES),
    "noise": ToySet("puzzles:write_noise", _TWO_CLASSES),
    # Regression
    "calorimeter": ToySet("regression:write_calorimeter", ("beam",)),
    "collinear": ToySet("regression:write_collinear", ("points",)),
    "diabetes": ToySet("regression:write_diabetes", ("patients",)),
    "extrapolation": ToySet("regression:write_extrapolation", ("measured", "beyond")),
    "sine": ToySet("regression:write_sine", ("points",)),
    "prices": ToySet("regression:write_prices", ("houses",)),
    # Exploration
    "iris": ToySet("classic:write_iris", ("setosa", "versicolor", "virginica")),
    "digits": ToySet("classic:write_digits", tuple(f"digit_{digit}" for digit in range(10))),
    "moons": ToySet("shapes:write_moons", ("upper", "lower")),
    "moons_with_outliers": ToySet("shapes:write_moons_with_outliers", ("upper", "lower", "outliers")),
    "blobs": ToySet("shapes:write_blobs", tuple(f"blob_{blob}" for blob in range(4))),
    "cloud": ToySet("shapes:write_cloud", ("cloud", "scattered")),
}


class Toys(Model):
    """Input files that the workflow generates before it reads them."""

    folder: Text = setting("Where to write them.")
    set: Text = setting(f"The data set: {', '.join(f'`{name}`' for name in TOY_SETS)}.", "demo")
    seed: Whole = setting("The generator's seed.", 1, ge=0, lt=2**32)

    @field_validator("set")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TOY_SETS:
            raise ValueError(f"no data set {name!r}{suggest(name, TOY_SETS)}")
        return name

    @property
    def files(self) -> list[str]:
        """The names of the files."""
        return [f"{stem}.root" for stem in TOY_SETS[self.set].stems]
