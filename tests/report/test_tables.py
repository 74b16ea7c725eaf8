import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest

from evsel.records.counts import Fraction
from evsel.records.selection import Category, Cut
from evsel.report.tables.contents import tables_of
from evsel.report.tables.latex import escape, to_latex
from evsel.report.tables.model import Blinded, Column, Measured, Named, Table
from evsel.report.tables.text import to_csv, to_html, to_markdown
from report.handmade import classifier, result, settings

HOSTILE = r"[a]_b % $x$ <b> = & # {c} ~ ^ \d | -- `e` *f* é Δφ ≥ 中"
TABLE = Table(
    "t",
    "A caption,\nin 100 % text.",
    [Column("Name", "name"), Column("Yield", "yield", "measured"), Column("Eff.", "eff", "fraction")],
    [
        ["=1+1", Measured(-229.04321, 10.4), Fraction(0.95, 0.91, 0.97)],
        [Named("Z", r"$Z \to \tau\tau$ 5%"), Blinded(), None],
        [HOSTILE, Measured(12, None), None],
    ],
)


def records_of(table):
    return list(csv.DictReader(io.StringIO(to_csv(table))))


def test_csv_keeps_all_digits_and_runs_no_formula():
    assert to_csv(TABLE).splitlines()[:3] == [
        "name,yield,yield_error,eff,eff_low,eff_high",
        "'=1+1,-229.04321,10.4,0.95,0.91,0.97",
        "Z,,,,,",
    ]
    assert records_of(TABLE)[2]["name"] == HOSTILE


def test_yield_without_an_error_keeps_its_digits_and_a_count_stays_whole():
    column = Column("Yield", "yield", "measured")
    shown = [str(column.show(Measured(value, None))) for value in (0.37124, 2.5, 12, 123456789)]
    assert shown == ["0.3712", "2.500", "12", "123456789"]


def test_markdown_rounds_and_escapes():
    text = to_markdown(TABLE)
    assert "| −229 ± 10 | 0.950 +0.020 −0.040 |" in text
    assert r"\[a\]\_b % \$x\$ \<b\> = \& \# {c} \~ ^ \\d \| -- \`e\` \*f\*" in text


def test_html_escapes():
    assert "&lt;b&gt; = &amp;" in to_html(TABLE)
    assert '<td>Z → ττ 5%</td><td class="number">blinded</td>' in to_html(TABLE)


def test_latex_has_maths_only_in_numbers_and_labels():
    text = to_latex(TABLE)
    assert r"=1+1 & $-229 \pm 10$ & $0.950^{+0.020}_{-0.040}$ \\" in text
    assert r"$Z \to \tau\tau$ 5\% & blinded & -- \\" in text
    assert r"{[}a]\_b \% \$x\$ $<$b$>$ = \& \# \{c\}" in text


def test_latex_switches_encoding_for_cyrillic():
    assert escape("фон_1") == r"{\fontencoding{T2A}\selectfont фон}\_1"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(tmp_path):
    columns = [Column("Cut", "cut"), *(Column(f"sample_{i}", "", "measured") for i in range(12))]
    large = Table("large", "", columns, [[f"cut {i}", *[Measured(1234567, 1234)] * 12] for i in range(70)])
    long = Table("long", "", TABLE.columns[:2], [[Named("a", "a label with $m_{x}$ " * 9), Measured(1, 1)]])
    tables = [TABLE, large, long, *tables_of(result(), settings()).values()]
    body = "\n".join(f"\\noindent\n{to_latex(table)}\n" for table in tables)
    preamble = r"\documentclass{article}\usepackage[a4paper,margin=25mm]{geometry}\usepackage{booktabs}"
    (tmp_path / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout


def test_yields_hide_blinded_data_and_count_the_rest():
    table = tables_of(result(), settings())["yields"]
    data = {
        row["region"]: (row["before"], row["after"]) for row in records_of(table) if row["process"] == "data"
    }
    assert data == {"signal": ("", ""), "high mt": ("30000", "300")}
    assert to_markdown(table).count("blinded") == 2


def test_cutflow_counts_unknowns():
    row = records_of(tables_of(result(), settings())["cutflow"])[1]
    assert (row["cut"], row["n_events"], row["yield_error"], row["n_unknown"]) == (
        "one muon",
        "400",
        "5.0",
        "7",
    )


def test_pooled_choice_is_marked_optimistic():
    rows = records_of(tables_of(result(), settings())["classifiers"])
    assert [(row["cut"], row["threshold"]) for row in rows] == [
        ("per fold", ""),
        ("pooled (optimistic)", "0.905"),
    ]


@pytest.mark.parametrize(("criterion", "kind"), [("purity", "all folds"), ("threshold", "fixed")])
def test_a_cut_that_meets_a_value_has_one_row(criterion, kind):
    bdt = replace(classifier(), cut=Cut([Category("all", [[0.9]] * 3)], 0.9, None, True))
    analysis = settings(cut={"criterion": criterion, "value": 0.9})
    rows = records_of(tables_of(replace(result(), classifiers={"bdt": bdt}), analysis)["classifiers"])
    assert [(row["cut"], row["threshold"]) for row in rows] == [(kind, "0.9")]


def test_latex_names_greek_letters():
    assert escape("λ ξ ω Λ") == r"$\lambda$ $\xi$ $\omega$ $\Lambda$"
