import base64
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import CORONARY, ROOT, SAMPLES, as_json, planted, read_rows, refusal, run, write, write_rows

from rulemine import api
from rulemine.reports import drawing

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NAME, LABEL = ("<img src=x onerror=document.title='hacked'>", "</td><script>document.title='hacked'</script>$x^$")
TIERS = """CLASSES chd IN {no, yes}
IF age >= 65 THEN chd = yes WITH 60%
ELSE IF age >= 50 THEN chd = yes WITH 40%
ELSE chd = yes WITH 5%"""
SUM = "CLASSES chd IN {no, yes}\nSTART chd = yes WITH 10%\nIF age >= 50 THEN +25"
NUMERIC_SUM = "START systolic = 128\nIF age >= 50 THEN +11"
MEANS = "IF age >= 50 THEN systolic AVERAGES 139"


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter() if element.tag.endswith("}text")]


def pictured(page):
    sources = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return {text for source in sources for text in texts(base64.b64decode(source))}


def words_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page[page.index("<body>") :])).split())


def test_isometrics_side_by_side():
    words = texts(run("plot", "--score", "precision", "--score", "0.5*recall + 0.5*laplace", "--totals", 30, 60).stdout)
    assert {"precision", "0.5*recall + 0.5*laplace", "60", "30"} <= set(words)
    assert words.count("N̂, negatives covered") == words.count("P̂, positives covered") == 2


def test_paths_of_a_list_and_of_a_rule():
    run("learn", CORONARY, "-o", "m.rules")
    assert {"The list, for chd = yes", "1", "2", "else"} <= set(texts(run("plot", "m.rules", CORONARY).stdout))
    assert any(word.startswith("AND ") for word in texts(run("plot", "m.rules", CORONARY, "--rule", 1).stdout))
    run("plot", "m.rules", CORONARY, "-o", "p.png")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_the_frontier():
    run("evaluate", CORONARY, "--frontier", "--folds", 2, "-o", "f.json")
    assert "Accuracy against size" in texts(run("plot", "--frontier", "f.json").stdout)


def test_a_report_of_version_1_has_a_frontier_and_no_curves():
    report = ROOT / "tests" / "released" / "evaluation-1.json"
    assert "Accuracy against size" in texts(run("plot", "--frontier", report).stdout)
    assert "version 1" in refusal("plot", "--evaluation", report)


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        (["--risk", "--additive"], {"AUC against size", "Gains for yes", "Calibration for yes", "model tiers"}),
        (["--target", "systolic"], {"R² against size", "Predicted and true systolic", "Errors in systolic"}),
    ],
)
def test_plots_of_an_evaluation(options, titles):
    run("evaluate", CORONARY, "--folds", 2, *options, "-o", "e.json")
    assert titles <= {
        text for flag in ("--frontier", "--evaluation") for text in texts(run("plot", flag, "e.json").stdout)
    }


def test_a_damaged_report_is_refused():
    report = as_json("evaluate", CORONARY, "--rules", write("m.rules", TIERS))
    report["results"][0]["curves"]["gains"][0]["recall"] = "much"
    assert '"recall"' in refusal("plot", "--evaluation", write("e.json", json.dumps(report)))


@pytest.mark.parametrize(
    ("rules", "options", "title"),
    [
        (TIERS, [], "Gains for yes"),
        (TIERS, ["--class", "NO"], "Calibration for no"),
        (TIERS, ["--score", "precision"], "The list, for chd = yes"),
        (SUM, [], "Calibration for yes"),
        (NUMERIC_SUM, [], "Errors in systolic"),
        (MEANS, [], "Predicted and true systolic"),
    ],
)
def test_each_kind_of_model_gets_its_plot(rules, options, title):
    assert title in texts(run("plot", write("m.rules", rules), CORONARY, *options).stdout)


def test_curves_of_a_decision_list_need_its_counts():
    run("learn", CORONARY, "--no-risk", "-o", "m.rules")
    assert "Gains for yes" in texts(run("plot", "m.rules", CORONARY, "--curves").stdout)
    assert "counts" in refusal("plot", write("bare.rules", "IF age > 50 THEN chd = yes"), CORONARY, "--curves")
    assert "numeric target" in refusal("plot", write("n.rules", NUMERIC_SUM), CORONARY, "--rule", 1)


def page_of(rules):
    return run("evaluate", CORONARY, "--rules", write("m.rules", rules), "--format", "html").stdout


def test_a_rule_of_a_list_finds_a_share_of_all_its_class():
    rows = read_rows(CORONARY)
    ill = [int(row["age"]) for row in rows if row["chd"] == "yes"]
    found, covered = sum(50 <= age < 65 for age in ill), sum(50 <= int(row["age"]) < 65 for row in rows)
    decisions = words_of(page_of("IF age >= 65 THEN chd = yes ELSE IF age >= 50 THEN chd = yes ELSE chd = no"))
    share = f"{found / len(ill):.1%} of all {len(ill)} rows with chd = yes"
    assert f"Rule 2 is right on {found / covered:.1%} of its {covered} rows, and finds {share}." in decisions
    assert "finds 100.0%" not in decisions

    tiers = words_of(page_of(TIERS))
    assert (
        f"Tier 2 covers {covered} rows, {covered / 600:.1%} of all 600. Of these, {found / covered:.1%} have "
        f"chd = yes, against {len(ill) / 600:.1%} of all. It holds {share}."
    ) in tiers
    assert not re.search("wrong|N̂", tiers)


def test_a_sum_begins_with_its_start_and_shows_means():
    known = [(int(row["age"]), int(row["systolic"])) for row in read_rows(CORONARY) if row["systolic"]]
    older = [systolic for age, systolic in known if age >= 50]
    words = words_of(page_of(NUMERIC_SUM))
    overall = sum(systolic for _, systolic in known) / len(known)
    assert f"{len(older)} rows, {len(older) / len(known):.1%} of all {len(known)}." in words
    assert f"Their mean is {sum(older) / len(older):.1f}, against {overall:.1f} for all." in words
    assert words.index("START systolic = 128") < words.index("THEN +11")
    assert "ELSE" not in words + words_of(page_of(SUM))


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (["learn", "--risk"], "Gains for yes"),
        (["learn", "--additive", "--class", "no"], "Calibration for no"),
        (["learn", "--target", "systolic"], "Errors in systolic"),
        (["mine"], "Rules for chd = yes"),
        (["evaluate", "--risk", "--additive", "--folds", 2], "AUC against size"),
    ],
)
def test_pages_of_every_kind_of_model(command, title):
    assert title in pictured(run(*command, CORONARY, "--format", "html").stdout)


@pytest.mark.parametrize("rules", [SUM, NUMERIC_SUM, TIERS])
def test_a_check_has_curves_once_the_target_is_known(rules):
    write("m.rules", rules)
    status = int(rules in (SUM, TIERS) and not api.check("m.rules", CORONARY).passed)
    assert pictured(run("check", "m.rules", CORONARY, "--format", "html", status=status).stdout)
    page = run("check", "m.rules", write("new.csv", "age,sex\n40,male\n70,male\n"), "--format", "html").stdout
    assert (pictured(page), "has no values of" in page) == (set(), True)


def test_a_missing_font_is_named(monkeypatch):
    monkeypatch.setattr(drawing.font_manager, "findSystemFonts", list)
    run("learn", SAMPLES / "watermelon.csv", "-o", "m.rules")
    assert "Noto Sans CJK" in refusal("plot", "m.rules", SAMPLES / "watermelon.csv", "-o", "p.png")
    assert "好瓜" in run("plot", "m.rules", SAMPLES / "watermelon.csv").stdout


@pytest.fixture(params=["learn", "mine", "evaluate", "check"])
def page(request):
    rows = [
        {NAME: row["x"], "colour": row["colour"], "class": LABEL if row["class"] == "yes" else "no"}
        for row in planted(200)
    ]
    data = write_rows("t.csv", rows)
    run("learn", data, "-o", "m.rules")
    args = {"check": ["m.rules", data], "evaluate": [data, "--folds", 2]}.get(request.param, [data])
    run(request.param, *args, "-o", "page.html", status=int(request.param == "check"))
    return Path("page.html")


def test_a_page_is_self_contained(page):
    content = page.read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)"', content)
    assert all(source.startswith("data:image/svg+xml") for source in sources)
    assert "N̂, negatives covered" in pictured(content)
    assert NAME in html.unescape(content)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_markup_stays_text_in_a_browser(page):
    # Without its policy, so that the escaping alone is what is tested.
    page.write_text(re.sub("<meta http-equiv.*>", "", page.read_text("utf-8")), "utf-8")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        "--headless",
        *quiet,
        *as_root,
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={Path('profile').resolve()}",
        "--dump-dom",
        page.resolve().as_uri(),
    ]
    document = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert ("<script" in document, "<title>hacked" in document) == (False, False)
    assert document.count("<img") == document.count('<img src="data:') > 0
    assert "&lt;script&gt;" in document
