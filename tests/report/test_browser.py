"""The report in headless Chromium."""

import html
import json
import re
import shutil
import subprocess

import pytest

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
WIDTHS = (1280, 390)

# Chromium has no window as narrow as a phone, so each width is a frame.
PAGE = """<body>%s<pre id="found"></pre><script>
addEventListener("load", () => {
  found.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map((frame) => {
    const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
    const slider = page.getElementById("threshold");
    const cells = () => all("[data-slides]").map((c) => c.textContent);
    const start = cells();
    slider.value = 0;
    slider.dispatchEvent(new Event("input"));
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      wide: all("#classifiers > .table, nav div").filter((e) => e.scrollWidth > e.clientWidth).length,
      links: all("a").map((a) => a.getAttribute("href")),
      ids: all("[id]").map((element) => "#" + element.id),
      sources: all("[src], link").map((e) => (e.getAttribute("src") || e.getAttribute("href")).slice(0, 5)),
      start,
      loosest: cells(),
    };
  }));
});
</script>"""


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_report_works_at_laptop_and_phone_width(study):
    settings = study.gaussians() | {"features": ["x"], "plots": {"formats": "png"}}
    settings["classifiers"] = {"</script><i>a_long_name_of_a_classifier": {"model": "logistic"}}
    result = study.run(**settings, regions={"signal": "c < 0.5", "cr": "c >= 0.5"}, report=True)
    frames = "".join(f'<iframe src="results/test/report.html" width="{width}"></iframe>' for width in WIDTHS)
    (study.folder / "frames.html").write_text(PAGE % frames)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    own = ["--enable-logging=stderr", f"--user-data-dir={study.folder / 'browser'}"]
    run = subprocess.run([BROWSER, *options, *offline, *own, "frames.html"], capture_output=True, text=True)

    # The page's own policy forbids any request, so one would show as an error.
    assert [line for line in run.stderr.splitlines() if "CONSOLE" in line] == []
    seen = json.loads(html.unescape(re.search('<pre id="found">(.*?)</pre>', run.stdout)[1]))
    assert len(seen) == len(WIDTHS)
    assert seen[0]["wide"] == 0
    for page in seen:
        assert page["overflow"] == 0
        assert len(page["links"]) > 4
        assert set(page["links"]) <= set(page["ids"])
        assert set(page["sources"]) == {"data:"}
        assert float(page["start"][0]) == pytest.approx(
            result.classifiers[result.use].pooled.threshold, abs=1e-4
        )
        assert page["loosest"][1].startswith("100")
        assert float(page["loosest"][3].split()[0]) == pytest.approx(
            result.regions["signal"].before.signal.value, abs=0.1
        )
