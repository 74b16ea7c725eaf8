import pytest

from evsel.report.look import Look, check_look
from evsel.report.names import distinct_names
from report.handmade import SAMPLES, SIMULATED, settings


def test_process_takes_label_and_colour_from_its_first_sample_with_one():
    background = {"role": "background", "process": "top", **SIMULATED}
    samples = {
        "a": background,
        "b": background | {"label": "$t$"},
        "c": background | {"label": "x", "colour": "teal"},
    }
    top = Look.of(settings(samples=samples)).processes["top"]
    assert (top.label, top.colour) == ("$t$", "teal")


def test_no_two_processes_share_a_colour():
    samples = {f"p{i}": {"role": "background", **SIMULATED} for i in range(25)}
    samples["p24"]["colour"] = "#3F90DA"
    colours = [process.colour.lower() for process in Look.of(settings(samples=samples)).processes.values()]
    assert len(set(colours)) == 25


def test_bad_colour_and_bad_maths_are_named_with_their_keys():
    samples = SAMPLES | {"top": SAMPLES["top"] | {"colour": "gren"}}
    maths, colour = check_look(settings(samples=samples, variables={"m": {"label": r"$\mathrn{m}$"}}))
    assert maths.key == ("variables", "m", "label")
    assert maths.message.startswith(r"cannot typeset $\mathrn{m}$ (Unknown symbol: \mathrn)")
    assert colour.key == ("samples", "top", "colour")
    assert colour.message.endswith("did you mean 'green'?")


@pytest.mark.parametrize("label", ["Sum$(x)", r"\$a^\$", r"$p_T$ > 5 %", "$$"])
def test_lone_or_escaped_dollar_signs_are_text(label):
    assert check_look(settings(variables={"Sum$(a^)/Sum$(b)": {}, "m": {"label": label}})) == []


def test_file_names_are_safe_and_distinct_without_case():
    names = distinct_names(
        ["a/b", "a_b", "A b", "../up", "масса", "CON", "shapes", "-rf"], reserved=["shapes"]
    )
    assert names == {
        "a_b": "a_b",
        "a/b": "a_b-2",
        "A b": "A_b-3",
        "../up": "up",
        "масса": "масса",
        "CON": "CON_",
        "shapes": "shapes-2",
        "-rf": "rf",
    }
