"""The page as Chromium lays it out, with no network."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

# The report allows no script, so a page round it does the measuring.
PROBE = """<!doctype html><iframe width="%d" height="720" src="report.html"></iframe><pre id="found"></pre><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  const header = page.querySelector("header").getBoundingClientRect().bottom;
  const link = page.querySelector("#arms td a"), arm = page.querySelector(link.hash).closest("details");
  link.click();
  const unfolds = arm.open;
  page.querySelectorAll("details").forEach(each => each.open = true);
  found.textContent = JSON.stringify({
    header, unfolds, title: page.title, heading: page.querySelector("h1").textContent,
    images: [...page.images].map(image => image.naturalWidth),
    sideways: root.scrollWidth - root.clientWidth,
    fetched: frames[0].performance.getEntriesByType("resource").length,
  });
};</script>"""


@pytest.fixture
def browse(tmp_path):
    program = shutil.which("chromium") or pytest.skip("needs Chromium: apt install chromium")

    def run(root, width):
        shutil.copy(root / "report.html", tmp_path)
        (tmp_path / "probe.html").write_text(PROBE % width)
        options = ["--headless", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom", "--no-first-run"]
        options += ["--no-sandbox"] * (os.geteuid() == 0)  # as root it will not start otherwise
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        command = [program, *options, *offline, f"--user-data-dir={tmp_path}/profile", f"file://{tmp_path}/probe.html"]
        dump = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
        return json.loads(unescape(re.search('<pre id="found">(.*?)</pre>', dump)[1]))

    return run


def assert_is_laid_out(found):
    assert len(found["images"]) > 10
    assert all(found["images"]), "an image could not be drawn"
    assert (found["sideways"], found["fetched"], found["unfolds"]) == (0, 0, True)


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_alone_shows_everything_and_runs_nothing(browse, hostile, width):
    found = browse(hostile.root, width)
    assert_is_laid_out(found)
    assert (found["heading"], found["title"]) == (hostile.name, f"{hostile.name} · chirpcheck")
    assert found["header"] < 720 or width < 1280, "the verdicts are not on the first screen"


@pytest.mark.slow
def test_fifty_arms(browse, synthetic, reported):
    found = browse(reported(synthetic.campaign("fifty", 20, synthetic.gains(49))), 1280)
    assert_is_laid_out(found)
    assert found["header"] < 720
