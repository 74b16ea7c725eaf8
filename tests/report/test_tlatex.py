"""The expected spellings are written by hand."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from evsel.report.look import Look, check_look
from evsel.report.plots.stack import plot_distribution
from evsel.report.signs import SIGNS
from evsel.report.tables.contents import tables_of
from evsel.report.tables.latex import to_latex
from evsel.report.tables.model import Column, Named, Table
from evsel.report.tables.text import to_csv, to_html, to_markdown
from evsel.report.tlatex import from_root
from report.handmade import SAMPLES, distribution, result, settings

SPELLINGS = {
    "m_{#mu#mu}": r"m$_{\mathrm{μμ}}$",
    "p_{T}^{miss}": r"p$_{\mathrm{T}}^{\mathrm{miss}}$",
    "t#bar{t} + jets": r"t$\bar{\mathrm{t}}$ + jets",
    "Z #rightarrow #tau#tau": "Z → ττ",
    "Z#rightarrowee, #mue, #LTp#GT": "Z→ee, μe, ⟨p⟩",
    "#sqrt{s} = 13 TeV": r"$\sqrt{\mathrm{s}}$ = 13 TeV",
    "#Delta R, #DeltaR, #Delta #phi, #Delta baryon": "ΔR, ΔR, Δφ, Δ baryon",
    "#bar{#nu}_{#mu}": r"$\bar{\mathrm{ν}}_{\mathrm{μ}}$",
    "#bar{MS}": r"$\overline{\mathrm{MS}}$",
    "m_{t_{1}}": r"m$_{\mathrm{t}_{\mathrm{1}}}$",
    "N_{b_tag 5% #1 $}": r"N$_{\mathrm{b\_tag\ 5\%\ \#1\ \$}}$",
    "#frac{1}{N} #left|#eta#right|": r"$\frac{\mathrm{1}}{\mathrm{N}}$ |η|",
    "#it{p}_{T} #slash{E}": r"$\mathit{p}_{\mathrm{T}}$ ${\mathrm{E}\!\!\!/\,}$",
    "#splitline{#font[42]{CMS}}{#tilde{#chi}^{0}}": r"CMS $\tilde{\mathrm{χ}}^{\mathrm{0}}$",
    "$m_{#mu#bar{b}}$ in GeV/c^{2}": r"$m_{μ\bar{b}}$ in GeV/c$^{\mathrm{2}}$",
}
ALL_SIGNS = [f"#{name} x_{{#{name}}}" for name in SIGNS]


@pytest.mark.parametrize(("label", "expected"), SPELLINGS.items())
def test_root_spelling_becomes_maths(label, expected):
    assert from_root(label) == expected


@pytest.mark.parametrize(
    "label",
    [
        *("jet #1", "# of jets", "n_jets", "x^2", "{a}", "p_{T", "#frac{a}", "#unknown{a}"),
        *("#muons", "#taus", "#pion", "#tops", "#interactions", "#bars", r"$t\bar{t}_{1}$", r"Sum\$(x)"),
    ],
)
def test_other_labels_stay(label):
    assert from_root(label) == label


def test_plots_typeset_every_spelling():
    labels = [*SPELLINGS, " ".join(ALL_SIGNS)]
    analysis = settings(variables={f"v{i}": {"label": label} for i, label in enumerate(labels)})
    assert check_look(analysis) == []
    for name in analysis.variables:
        # A glyph that the fonts lack would be a warning, and so an error.
        plot_distribution(distribution({"Z": [1]}, variable=name), Look.of(analysis)).canvas.draw()


def test_label_and_unit_reach_the_axes():
    look = Look.of(settings(variables={"m_vis": {"label": "#Delta z", "unit": "#mum"}}))
    (main,) = plot_distribution(distribution({"Z": [1]}), look).axes
    assert (main.get_xlabel(), main.get_ylabel()) == ("Δz [μm]", "Events / 4 μm")


def test_tables_show_labels_and_csv_keeps_names():
    samples = SAMPLES | {"top": SAMPLES["top"] | {"label": "t#bar{t} #rightarrow #mu^{+}X_{<b>}"}}
    table = tables_of(result(), settings(samples=samples))["yields"]
    indices = "→ μ<sup>+</sup>X<sub>"
    assert f't<span style="text-decoration: overline">t</span> {indices} &lt; b &gt; </sub>' in to_html(table)
    assert f"| tt\N{COMBINING OVERLINE} {indices} \\< b \\> </sub> " in to_markdown(table)
    assert r"t$\bar{\mathrm{t}}$ $\to$ $\mu$$^{\mathrm{+}}$" in to_latex(table)
    assert "signal,top," in to_csv(table)


def test_name_of_a_cut_may_hold_root_spelling():
    record, name = result(), "Sum$(x) #geq Sum$(p_{T})"
    flow = {"Z": [replace(record.survey.cutflow["Z"][0], cut=name)]}
    tables = tables_of(replace(record, survey=replace(record.survey, cutflow=flow)), settings())
    for table in (tables["cutflow"], tables["cutflow_yields"]):
        assert "<td>Sum$(x) ≥ Sum$(p<sub>T</sub>)</td>" in to_html(table)
        assert name in to_csv(table)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_every_spelling(tmp_path):
    rows = [[Named("x", from_root(label))] for label in [*SPELLINGS, *ALL_SIGNS]]
    body = to_latex(Table("t", "", [Column("Label", "label")], rows))
    assert "U+" not in body
    text = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "t.tex").write_text(text, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
