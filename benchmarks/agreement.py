"""A ratio of times counts only if both sides did the same physics."""

from __future__ import annotations

import math

from benchmarks.peers.job import Outcome

YIELD_TOLERANCE = 1e-4
"""Relative. Float32 against float64 can move a few events across a cut."""

AUC_TOLERANCE = 0.001
AUC_GROSS_DIFFERENCE = 0.02
"""Another learner may do this much worse. Beyond it, the two were given different problems."""


def mismatches(evsel: Outcome, peer: Outcome, *, auc_tolerance: float = AUC_TOLERANCE) -> list[str]:
    """Where evsel's yields differ from a peer's, or its AUC is lower. Blinded yields cannot be compared."""
    found = [
        f"{sample} in {region}: evsel has {ours:.8g}, the peer {theirs:.8g}"
        for region, samples in peer.yields.items()
        for sample, theirs in samples.items()
        if (ours := evsel.yields[region].get(sample, 0.0)) is not None
        and not math.isclose(ours, theirs, rel_tol=YIELD_TOLERANCE)
    ]
    if peer.auc is not None and not -auc_tolerance <= evsel.auc - peer.auc <= AUC_GROSS_DIFFERENCE:
        found.append(f"AUC: evsel has {evsel.auc:.4f}, the peer {peer.auc:.4f}")
    return found
