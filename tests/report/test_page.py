import base64
import csv
import json
import re
import shutil
from html import unescape

import numpy as np
import pandas as pd
import pytest

from chirpcheck.api import ExternalArm, Recovery, judge
from chirpcheck.report.digits import number, with_error
from chirpcheck.report.page.citations import WORKS
from chirpcheck.report.shown import overlays
from chirpcheck.report.terminal.results import print_results
from chirpcheck.stages import report


def page(root):
    return (root / "report.html").read_text()


def section(root, name):
    return re.search(rf'(?s)<section id="{name}">.*?</section>', page(root))[0]


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def figure_texts(html):
    """matplotlib puts each text in a comment beside its outlines."""
    images = [base64.b64decode(code).decode() for code in re.findall(r'base64,([^"]+)', html)]
    return [unescape(text) for image in images for text in re.findall("<!-- (.*?) -->", image)]


def test_the_page_has_every_part_and_each_link_leads_somewhere(hostile):
    html = page(hostile.root)
    parts = "arms diagnoses recoveries posteriors pp contrasts control divergences shifts bias coverage strata"
    assert (
        re.findall(r'<section id="(\w+)"', html)
        == f"{parts} residuals convergence sampler details methods provenance".split()
    )
    for link in re.findall(r'href="([^"]+)"', html):
        if link.startswith("#"):
            assert f'id="{link[1:]}"' in html
        elif not link.startswith("https://"):
            assert (hostile.root / link).is_file()
    assert all(source.startswith("data:") for source in re.findall(r'<img src="([^"]*)', html))
    pdfs = list((hostile.root / "figures").iterdir())
    assert len(pdfs) == html.count("<img ")
    assert all(path.read_bytes().startswith(b"%PDF") for path in pdfs)


def test_the_planted_bias_and_the_failure_are_told(hostile):
    top = words(re.search(r"(?s)<header.*</header>", page(hostile.root))[0])
    assert all(
        text in top
        for text in ("119 of 120", "luminosity_distance comes out", "chirpcheck follow-up DIR", "control, injection 3")
    )
    assert "$d_L$ (fails)" in figure_texts(section(hostile.root, "pp"))
    truth = json.loads((hostile.root / "inputs/plan.json").read_text())["units"][3]["truth"]
    assert f"chirp_mass {truth['chirp_mass']:.4g}" in words(section(hostile.root, "recoveries"))


def test_the_terminal_and_the_page_give_each_arm_the_same_two_answers(hostile, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    print_results(hostile.root)
    answers = r"(\d+ of \d+)\s+(pass|fail|inconclusive|not tested)\s*(pass|fail|inconclusive|not tested)"
    printed = re.findall(answers, capsys.readouterr().out)
    assert sorted(re.findall(answers, words(section(hostile.root, "arms")))) == sorted(printed)
    assert {"fail", "inconclusive", "not tested"} <= {parameters for _, parameters, _ in printed}


def test_an_arms_table_gives_the_numbers_of_the_parquet(hostile):
    bias = pd.read_parquet(hostile.root / "tables/bias.parquet").set_index(["arm", "parameter", "stratum"])
    row = bias.loc["control", "chirp_mass", "all"]
    assert with_error(row.z_mean, row.z_se) in section(hostile.root, "details")


def test_names_stay_text_in_the_page_the_figures_and_the_spreadsheets(hostile):
    html = page(hostile.root)
    assert not re.search("<script|<b id|<img src=x", html)
    assert unescape(re.search("<h1>(.*)</h1>", html)[1]) == hostile.name
    assert hostile.arm in figure_texts(section(hostile.root, "posteriors"))
    with (hostile.root / "tables/arms.csv").open(newline="") as stream:
        assert f"'{hostile.arm}" in [row["arm"] for row in csv.DictReader(stream)]


def test_spreadsheets_keep_negative_numbers_as_numbers(hostile):
    table = hostile.root / "tables/bias"
    means = pd.read_csv(table.with_suffix(".csv"), float_precision="round_trip")["mean"]
    assert (means < 0).any()
    np.testing.assert_array_equal(means, pd.read_parquet(table.with_suffix(".parquet"))["mean"])


def test_the_methods_cite_what_was_used_and_nothing_else(hostile):
    import lal
    import lalsimulation

    text = words(section(hostile.root, "methods"))
    assert "24 signals drawn from the prior into simulated Gaussian noise or zero noise in H1 and L1" in text
    assert all(WORKS[key].identifier in text for key in ("nessai", "bilby", "bands", "linear"))
    assert "dynesty" not in text
    assert re.search(
        r"nessai \[\d\] explored the posterior and adaptive importance sampling then drew the samples", text
    )
    assert "Explored by nessai, and drawn by importance" in section(hostile.root, "details")
    assert f"LALSimulation {lalsimulation.__version__}, LAL {lal.__version__}" in text


def test_every_work_is_in_the_list_of_citations(repository):
    listed = (repository / "CITATIONS.md").read_text()
    assert all(work.address in listed and work.authors in listed for work in WORKS.values())


def test_equal_results_give_equal_files_wherever_they_lie(synthetic, reported, tmp_path):
    root = reported(synthetic.campaign("one", 1, {}))
    copy = shutil.copytree(root, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pdf", "*.html"))
    report.run(copy)
    for path in (root / "report.html", *(root / "figures").iterdir()):
        assert path.read_bytes() == (copy / path.relative_to(root)).read_bytes()
    assert "Median" in words(section(root, "details"))


def test_a_campaign_in_which_everything_failed_has_a_report(synthetic, reported):
    root = reported(synthetic.campaign("none", 2, synthetic.gains(1)), failed=range(4))
    assert "0 of 4 recoveries finished" in page(root)
    assert "<img" not in page(root)


def test_another_codes_posteriors_get_a_report_that_claims_no_provenance(tmp_path):
    rng = np.random.default_rng(0)
    recoveries = [Recovery({"x": truth}, {"x": rng.normal(size=200)}) for truth in rng.normal(size=12)]
    judge(ExternalArm(recoveries, "prior-predictive"), tmp_path)
    assert "no record of how they were made" in section(tmp_path, "provenance")
    assert "x" in figure_texts(section(tmp_path, "posteriors"))
    assert "PyCBC" not in page(tmp_path)


def test_each_corner_plot_overlays_only_arms_that_share_their_truths_and_noise():
    closures = {"a": None, "b": "a", "c": "b", "other truths": None, "other noise": "a"}
    arms = pd.DataFrame({"arm": list(closures), "closure": closures.values(), "ensemble": "", "verdict": "pass"})
    contrasts = pd.DataFrame({"arm": ["b", "c", "other noise"], "paired": [True, True, False]})
    recoveries = pd.DataFrame({"arm": arms.arm.repeat(2), "injection": [0, 1] * 5, "repeat": 0, "status": "ok"})
    found = overlays(arms, contrasts, recoveries.assign(worst_z=[1, 1, 1, 9, 1, 1, 8, 1, 1, 7]))
    expected = [(("a", "b", "c"), (1, 0)), (("other truths",), (0, 0)), (("other noise",), (1, 0))]
    assert [(overlay.arms, overlay.case) for overlay in found] == expected


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (number(1126259462.42), "1126259462.4200"),
        (number(12345.6), "12,346"),
        (number(None), "\N{EN DASH}"),
        (with_error(0.12345, 0.0432), "+0.123 ± 0.043"),
        (with_error(250.4, 120), "+250 ± 120"),
    ],
)
def test_numbers_show_the_digits_that_matter(found, expected):
    assert found == expected
