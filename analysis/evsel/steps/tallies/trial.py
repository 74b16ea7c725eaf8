"""What a user must know about a run with `max_events`."""

from __future__ import annotations

from evsel.events.views import Events


def about_trial(events: Events) -> str:
    """Say that the numbers are estimates, and from how many entries."""
    analysis, samples = events.analysis, events.catalogue.samples
    # With the counts in the control regions, that of all data could give the blinded one away.
    is_blinded = analysis.blinding != "none"
    shown = [name for name in samples if not (is_blinded and name in analysis.named("data"))]
    files = [file for name in shown for file in samples[name].files]
    n_read, n_all = sum(file.n_entries for file in files), sum(file.n_entries * file.scale for file in files)
    text = (
        f"This is a trial on {n_read:,} of {n_all:,.0f}{' simulated' * is_blinded} entries, the first of "
        "each file. Yields, those of data too, are scaled up to estimate the full run, and nothing is "
        "measured from data. Remove max_events for a result."
    )
    data = [file for name in analysis.named("data") for file in samples[name].files]
    has_ids = any(piece.has_ledger for file in data for piece in file.pieces)
    if has_ids and len(data) > 1 and any(file.scale > 1 for file in data):
        text += " If data files share events, the trial finds few of those, and its data come out high."
    return text
