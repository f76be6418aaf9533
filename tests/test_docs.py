"""The manual's examples run as written, in a copy of the demo's folder."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hybrid_vrp_cli.main import main

from hybrid_vrp import read_history
from hybrid_vrp.training import fine_tuning

ROOT = Path(__file__).parents[1]
# A block whose first line names a file, as in ```csv fleet.csv, is that file.
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def follow(shown, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(shown.files[0].parent, tmp_path / "demo"))
    short = [stage._replace(steps=2, validations=1) for stage in fine_tuning.STAGES]
    monkeypatch.setattr(fine_tuning, "STAGES", short)
    monkeypatch.setattr(fine_tuning, "MAX_HELD_OUT_DAYS", 2)

    def follow(page):
        names = {}
        for language, name, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
            if name:
                Path(name).write_text(text, encoding="utf-8")
            elif language == "python":
                exec(text, names)
            elif language == "sh":
                for line in text.replace("\\\n", "").splitlines():
                    run(line)
        return names

    return follow


def run(line):
    program, *arguments = shlex.split(line, comments=True)
    if program != "hybrid-vrp":
        subprocess.run(line, shell=True, check=True)
        return
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert not stopped.value.code, line


@pytest.mark.parametrize("page", ["README.md", "docs/python-api.md"])
def test_the_examples_end_in_a_whole_plan(page, follow):
    plan = follow(page)["plan"]
    assert sum(len(route.stops) for route in plan.routes) == plan.problem.num_stops


def test_the_daily_loop_adds_a_day_to_the_history(follow):
    before = len(read_history("history.csv"))
    follow("docs/daily-loop.md")
    assert len(read_history("days")) == before + 1


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
