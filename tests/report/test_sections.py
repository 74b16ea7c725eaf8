"""What the sections say of hand-made records."""

from dataclasses import replace

from evsel.records.comparison import Difference, Pair
from evsel.records.measurement import FittedChannel, Inference, Measurement
from evsel.records.training import Bound
from evsel.report.outcome import outcome
from evsel.report.sections import comparison, measurement, training
from evsel.report.tables.text import to_csv, to_markdown
from report.handmade import classifier, result, settings

PRECISE = Measurement(1.00432, 0.0031, 0.0012, 2.00864e-5, 6.2e-8, 2.4e-8, (1.00101, 1.00765))


def test_a_difference_that_no_replica_changes_keeps_its_size():
    """As between a perfect classifier and a constant one."""
    pairs = [Pair("bdt", "none", Difference(0.5, 0, 0.5, 0.5), Difference(0, 0, 0, 0))]
    (section,) = comparison.sections(replace(result(), pairs=pairs), settings())
    assert section.blocks[0] == (
        "In AUC, bdt is better than none, by 0.5000. In S/√B, bdt and none are not distinguishable: 0 apart."
    )


def test_a_negative_rectangular_cut_is_a_number_in_csv():
    box = classifier()
    box = replace(box, training=replace(box.training, bounds=[[Bound(0.1, "eta", ">=", -1.23456789)]] * 3))
    (section,) = training.sections(replace(result(), classifiers={"bdt": box}), settings())
    assert to_csv(section.tables[0]).splitlines()[1] == "0 at 0.8800,eta,-1.23456789,,passes"


def test_a_precise_measurement_keeps_the_digits_of_its_error():
    channel = FittedChannel("all", "all", [0, 1], {"ggH": [1e5]}, [10], [1e5], [99684], [100316])
    sample = {"name": "ggH", "data": [1e5], "modifiers": []}
    workspace = {
        "channels": [{"name": "all", "samples": [sample]}],
        "measurements": [{"config": {"poi": "mu", "parameters": []}}],
    }
    inference = Inference(workspace, [channel], None, PRECISE, [], [], [])
    (section,) = measurement.sections(replace(result(), inference=inference, blinded=False), settings())
    rows = {" ".join(line.split()) for line in to_markdown(section.tables[0]).splitlines()}
    assert rows >= {
        "| Signal strength | 1.0043 |",
        "| 68 % interval, from | 1.0010 |",
        r"| Cross section \[pb\] | 2.0086×10⁻⁵ |",
    }
    assert "Signal strength,1.00432\n" in to_csv(section.tables[0])


def test_a_small_cross_section_has_a_raised_exponent():
    shown = outcome(replace(result(), measurement=PRECISE)).measured["cross section"]
    assert shown == "(2.0086 ± 0.0062 (stat) ± 0.0024 (syst))×10⁻⁵ pb"
