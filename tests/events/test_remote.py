"""Lists of files, and files on a web server. XRootD is in `tests/systems`."""

import time

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

from evsel.cli import main
from harness import flow, sample
from servers import web_server

CUT = {"preselection": {"c": "x > 0.5"}}


@pytest.fixture
def server(study, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with web_server(study.folder) as server:
        yield server


def data(*files):
    return {"samples": {"d": sample("data", *files)}, **CUT}


def counts(study, *files, **more):
    return [n for n, _ in flow(study.run(**data(*files) | more), "d")]


def test_every_format_over_https(study, monkeypatch):
    x = np.random.default_rng(0).random(3000)
    with uproot.recreate("tree.root") as file:
        tree = file.mktree("Events", {"x": float, "v": "var * float64"})
        for part in np.split(x, 6):
            tree.extend({"x": part, "v": ak.unflatten(part, np.ones(500, int))})
    with uproot.recreate("ntuple.root") as file:
        file.mkrntuple("Events", {"x": x})
    study.table("a.parquet", x=x)
    pd.DataFrame({"x": x}).to_csv("a.csv.gz", index=False)
    expected = [3000, (x > 0.5).sum()]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with web_server(study.folder, is_secure=True) as server:
        assert "REQUESTS_CA_BUNDLE" in study.error(**data(f"{server.url}/tree.root"))
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(study.folder / "server.pem"))
        for name in ("tree.root", "ntuple.root", "a.parquet?download=1", "a.csv.gz"):
            assert counts(study, f"{server.url}/{name}", chunk_size=700) == expected
        assert counts(study, f"{server.url}/tree.root", preselection={"c": "v[0] > 0.5"}) == expected


def test_urls_give_the_result_of_the_same_files_on_disk(study, server):
    settings = study.gaussians() | {"event_id": []}
    local = study.run(**settings)
    for each in settings["samples"].values():
        each["files"] = [f"{server.url}/{each['files'][0]}"]
    assert study.run(**settings) == local


def test_only_the_needed_branches_are_fetched_and_only_once(study, server):
    rng = np.random.default_rng(0)
    url = f"{server.url}/{study.tree('a.root', **{name: rng.random(20_000) for name in 'xabcdefghi'})}"
    counts(study, url)
    assert server.n_bytes < (study.folder / "a.root").stat().st_size / 5
    server.n_bytes = 0
    counts(study, url)
    assert server.n_bytes == 1024


@pytest.mark.parametrize(("name", "has_tag"), [("a.root", False), ("a.csv", True), ("a.csv", False)])
def test_file_replaced_by_one_of_equal_size_is_read_again(study, server, name, has_tag):
    server.sends_tags = has_tag
    sizes = set()
    for last, expected in ((0, 0), (1, 1)):
        if name == "a.csv":
            (study.folder / name).write_text("x\n" + "0\n" * 999 + f"{last}\n")
        else:
            with uproot.recreate(name, compression=None) as file:
                file.mktree("Events", {"x": int}).extend({"x": np.array([0] * 999 + [last])})
        sizes.add((study.folder / name).stat().st_size)
        assert counts(study, f"{server.url}/{name}") == [1000, expected]
    assert len(sizes) == 1


def test_file_replaced_in_mid_read_is_refused(study, server):
    url, n_requests = f"{server.url}/{study.tree('a.root', x=np.zeros(9))}", iter(range(99))
    server.before_answer = lambda: next(n_requests) == 4 and study.tree("a.root", x=np.ones(9))
    message = study.error(**data(url))
    assert "changed on the server" in message and url in message
    assert counts(study, url) == [9, 9]


@pytest.mark.parametrize("hangs", [False, True])
def test_server_that_stops_in_mid_read_fails_soon_and_names_the_file(study, server, monkeypatch, hangs):
    monkeypatch.setenv("EVSEL_TIMEOUT_S", "1")
    x = np.random.default_rng(0).random(20_000)
    urls = [f"{server.url}/{study.tree(f'{number}.root', x=x)}" for number in range(12)]
    server.fails_after_bytes, server.hangs = 400_000, hangs
    start = time.monotonic()
    message = study.error(**data(*urls))
    assert time.monotonic() - start < 10  # not a second for each file
    assert "does not answer" in message and any(url in message for url in urls)
    server.fails_after_bytes = float("inf")
    assert counts(study, *urls) == [240_000, 12 * (x > 0.5).sum()]


def test_what_a_server_cannot_give_is_named(study, server, capsys):
    url = f"{server.url}/{study.tree('a.root', x=np.arange(500.0))}"
    assert f"{url}x: the server answers 404" in study.error(**data(f"{url}x"))
    assert main(["check", str(study.config)]) != 0
    assert "404" in capsys.readouterr().err
    (study.folder / "short.root").write_bytes((study.folder / "a.root").read_bytes()[:-100])
    assert "cut short" in study.error(**data(f"{server.url}/short.root"))
    server.sends_ranges = False
    assert "range requests" in study.error(**data(url))


def test_list_holds_paths_patterns_and_urls(study, server):
    for name in ("lists/a b.root", "lists/p1.root", "lists/p2.root", "far.root"):
        study.tree(name, x=[1.0, 0.0])
    text = f"# era B\r\n a b.root \r\n\r\np*.root\r\n{server.url}/far.root"
    (study.folder / "lists/all.txt").write_bytes(text.encode("utf-8-sig"))
    assert counts(study, "lists/all.txt") == [8, 4]
    (study.folder / "lists/all.txt").write_text("p1.root", "utf-16")
    assert counts(study, "lists/all.txt") == [2, 1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("a.root\nb.root", "all.txt, line 2: no file matches"),
        ("a.root\n./a.root", "is listed twice"),
        ("# nothing", "lists no files"),
        ("all.txt", "cannot name another list"),
        ("root://127.0.0.1//store/*.root", "patterns and lists must be local"),
        ("https://me:secret@127.0.0.1/a.root", "~/.netrc"),
        ("https://127.0.0.1:port/a.root", "is no URL of a file"),
        ("https://${EVSEL_UNSET}/a.root", "EVSEL_UNSET is not set"),
        ("s3://bucket/a.root", "only root://, https:// or http://"),
        ("1,2\n" * 10_000, "further entries are wrong too"),
    ],
    ids=range(10),
)
def test_mistakes_in_a_list(study, lines, message):
    study.tree("a.root", x=[1.0])
    (study.folder / "all.txt").write_text(lines)
    found = study.error(**data("all.txt"))
    assert message in found and "secret" not in found
    assert len(found.splitlines()) <= 6
