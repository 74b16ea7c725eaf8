"""What the runner asks of a peer, and what the peer answers."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

N_FOLDS = 5
N_TREES = 300
MAX_DEPTH = 4
LEARNING_RATE = 0.1
OUTCOME_FILE = "outcome.json"


@dataclass(frozen=True)
class Sample:
    """The files of one process, or of the data."""

    role: str
    files: list[str]
    cross_section_pb: float | None = None


@dataclass(frozen=True)
class Variation:
    """One side of a systematic: `branch + size * (branch - origin)`. With no origin, a change of scale."""

    systematic: str
    branch: str
    size: float
    origin: str = ""

    @property
    def side(self) -> str:
        """`up` or `down`."""
        return "up" if self.size > 0 else "down"

    @property
    def name(self) -> str:
        """The systematic and the side."""
        return f"{self.systematic}_{self.side}"


@dataclass(frozen=True)
class Job:
    """The inputs and the size of one analysis."""

    samples: dict[str, Sample]
    variables: list[str]
    """All that is plotted. The first `n_features` are the features."""
    n_features: int
    cores: int
    output: str
    luminosity_inv_fb: float | None = None
    variations: list[Variation] = field(default_factory=list)
    flat: bool = False
    """Whether the variables are branches, rather than computed from jets and muons."""
    select_only: bool = False
    feature: str = ""
    """The name of one in `features.py`."""
    models: str = ""
    """The folder of the exported models that are to be applied."""

    def named(self, *roles: str) -> list[str]:
        """The names of the samples with one of these roles."""
        return [name for name, sample in self.samples.items() if sample.role in roles]

    def normalisation(self, name: str, sum_of_weights: float) -> float:
        """The factor that turns a sample's weights into expected events."""
        cross_section = self.samples[name].cross_section_pb
        return 1000 * self.luminosity_inv_fb * cross_section / sum_of_weights if cross_section else 1.0

    @classmethod
    def from_command_line(cls) -> Job:
        """Read the job that the first argument names."""
        fields = json.loads(Path(sys.argv[1]).read_text())
        fields["samples"] = {name: Sample(**sample) for name, sample in fields["samples"].items()}
        fields["variations"] = [Variation(**variation) for variation in fields["variations"]]
        return cls(**fields)


@dataclass
class Outcome:
    """A peer's times and results."""

    seconds: dict[str, float] = field(default_factory=dict)
    yields: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By region and sample, before the cut; None where evsel is blind."""
    auc: float | None = None
    figure_of_merit: float | None = None
    selected: dict[str, dict[str, float]] = field(default_factory=dict)
    """By variation and simulated sample, in the signal region after the cut."""

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Add the time of a block to that of a phase."""
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start

    def save(self, job: Job) -> None:
        """Leave the outcome where the runner looks for it."""
        Path(job.output, OUTCOME_FILE).write_text(json.dumps(asdict(self), indent=1))
