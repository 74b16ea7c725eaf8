"""The manual's labels, as an axis gets them."""

from evsel.config.loader import load_settings
from evsel.report.look import Look, check_look
from snippets import snippet


def test_both_spellings_can_be_typeset(toys, study):
    toys.run(snippet("results.md", "m_mumu"), define={"m_mumu": "m_vis", "met": "MET_pt"})
    analysis = load_settings(study.config).analysis
    assert check_look(analysis) == []
    assert Look.of(analysis).axis("m_mumu").title == r"m$_{\mathrm{μμ}}$ [GeV/c$^{\mathrm{2}}$]"
    assert Look.of(analysis).axis("met").title == r"$p_T^\mathrm{miss}$ [GeV]"
