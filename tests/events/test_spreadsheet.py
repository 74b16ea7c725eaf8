"""CSV files as people save them: the same events, or a message that names the cause."""

import pytest

from harness import flow, sample

PLAIN = "pt,ok,era\n1500.5,true,B\n20,true,B\n1200,false,B\n1300,true,C\n"
SETTINGS = {
    "samples": {"d": sample("data", "a.csv")},
    "preselection": {"pt": "pt > 1000", "ok": "ok", "era": "era == 'B'"},
}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n", "\n  \n"),
        PLAIN.replace("true", "True").replace("false", "False"),
        "".join(f"{index},{line}\n" for index, line in zip(["", 0, 1, 2, 3], PLAIN.split(), strict=True)),
    ],
)
def test_the_same_events(study, content):
    (study.folder / "a.csv").write_bytes(content.encode())
    assert [n for n, _ in flow(study.run(**SETTINGS), "d")] == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + ",,\n", "row 5 below the names has no value at all"),
        (PLAIN.replace("20,", "#DIV/0!,", 1), "the column 'pt' has '#DIV/0!' in row 2"),
        (PLAIN.replace("1500.5", '"1,500.5"'), "the column 'pt' has '1,500.5' in row 1"),
        (PLAIN.replace("era\n", "era\nGeV,,\n"), "the column 'pt' has 'GeV' in row 1"),
        (PLAIN.replace(",", ";").replace(".", ","), "is not separated by commas"),
        (PLAIN.replace(",", "\t"), "is not separated by commas"),
        ("My events,,\n" + PLAIN, "remove any title above the names"),
        ("# Made today\n" + PLAIN, "row 2 has 3 values, but the first has 1"),
        ("1.5,2.5\n3.5,4.5\n", "add a line that names the columns"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        ("", "cannot be read as CSV"),
    ],
)
def test_a_message_names_the_cause(study, content, message):
    (study.folder / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert message in study.error(**SETTINGS)


def test_labels_that_start_with_digits_are_text(study):
    (study.folder / "a.csv").write_text("era\n2017\n2018\n2016APV\n")
    result = study.run(samples=SETTINGS["samples"], preselection={"early": "era == '2016APV'"})
    assert flow(result, "d")[1] == (1, 1)
