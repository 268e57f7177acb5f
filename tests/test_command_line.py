import json
import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rich.cells import cell_len
from support import COMMAND, CORONARY, INPUTS, ROOT, SAMPLES, as_json, refusal, run, write

from rulemine.cli.main import COMMANDS
from rulemine.reports import predictions

MINE = "mine", CORONARY, "--search", "beam"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"  rulemine {command}" in run(command, "--help").stdout.split("Examples:")[1]


def test_help_and_completion_read_the_registries():
    assert all(
        name in "".join(run("learn", "--help").stdout.split())
        for name in ("level-wise", "odds-ratio", "drop-rows", "bexa")
    )
    words = {"_RULEMINE_COMPLETE": "bash_complete", "COMP_WORDS": "rulemine learn --score wr", "COMP_CWORD": "3"}
    assert subprocess.run(COMMAND, env=os.environ | words, capture_output=True, text=True).stdout == "plain,wracc\n"


@pytest.mark.parametrize(
    "args",
    [
        ["learn", "--help"],
        ["predict", "m.rules", CORONARY],
        ["check", "m.rules", CORONARY],
        ["lint", "m.rules"],
        ["export", "m.rules", "--to=sql"],
    ],
    ids=lambda args: args[0],
)
def test_only_learners_import_numba(args):
    write("m.rules", "IF age > 1000 THEN chd = yes")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, args)], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported, "numba" in imported) == (0, True, False)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["lern"], "Did you mean 'learn'?"),
        (["learn", "absent.csv"], "absent.csv: cannot read"),
        (["learn", "."], "folder"),
        (["predict", CORONARY, SAMPLES / "coronary.rules"], "RULES first"),
        (["learn", CORONARY, "--score", "lift", "--score=wracc"], "only one"),
        (["plot", "--score", "lift", "-o", "p.pdf"], "cannot write pdf"),
        (["learn", CORONARY, "--target", "chf"], "Did you mean 'chd'?"),
        (["learn", CORONARY, "--class", "yess"], "Did you mean 'yes'?"),
        (["learn", CORONARY, "--search", "baem"], "Did you mean 'beam'?"),
        (["learn", CORONARY, "--search", "beam(width=0)"], "width"),
        (["learn", CORONARY, "--encoding", "rot13"], "no encoding"),
        (["learn", CORONARY, "--simplicity", "nan"], "nan"),
        (["learn", CORONARY, "--no-optimize", "--simplicity", 2], "optimiser is off"),
        (["learn", CORONARY, "-o", "absent/m.rules"], "cannot write"),
        (["lint", SAMPLES / "coronary.rules", "-o", "x.html"], "cannot write html"),
    ],
)
def test_errors_give_cause_and_fix(args, words):
    assert words in refusal(*args)


def test_standard_output_holds_only_the_result():
    result = run("learn", CORONARY)
    assert all(line.startswith(("#", "IF", "ELSE", "    AND")) for line in result.stdout.splitlines())
    assert all(word in result.stderr for word in ("P̂", "N̂", "complete", "consistent", "training rows"))
    assert run("learn", CORONARY, "--quiet").stderr == ""


def test_the_extension_decides_the_format():
    run("learn", CORONARY, "-o", "m.JSON")
    assert json.loads(Path("m.JSON").read_text())["format"] == "rulemine-rules"


def test_outputs_never_replace_inputs_or_each_other():
    shutil.copy(CORONARY, "t.csv")
    Path("link.csv").symlink_to("t.csv")
    rules, config = write("r.rules", "IF TRUE THEN age > 0"), write("c.yaml", "seed: 1")
    for args in (
        ["learn", "t.csv", "-o", "link.csv"],
        ["learn", "t.csv", "--config", config, "-o", config],
        ["check", rules, "t.csv", "--junit", rules],
        ["check", rules, "t.csv", "--junit", "x", "--violations", "x"],
    ):
        assert "also reads or writes" in refusal(*args)
    assert Path("t.csv").read_bytes() == CORONARY.read_bytes()
    assert sorted(each.name for each in Path().iterdir()) == ["c.yaml", "link.csv", "r.rules", "t.csv"]


def test_users_text_stays_text_in_the_terminal():
    result = run("learn", INPUTS / "18-brackets.csv", "--target", "colour", "--preset", "aq")
    assert "size [kg]" in result.stdout
    assert all(label in result.stderr.split("counted on")[1] for label in ("[/min]", "a:b:c"))
    data = write("t.csv", "x\x1b[2J,class\n" + "1,\x1b[31mred\n2,b\n" * 9)
    assert "\x1b" not in run("learn", data).output + run("evaluate", data).output + refusal(
        "learn", data, "--target", "zzz"
    )


def in_terminal(*args, **environment):
    import fcntl
    import pty
    import struct
    import termios

    outer, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
    subprocess.run(
        [*COMMAND, *map(str, args)],
        stdin=inner,
        stdout=inner,
        stderr=inner,
        env=inherited | {"TERM": "xterm"} | environment,
        check=True,
    )
    os.close(inner)
    chunks = []
    with os.fdopen(outer, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):
        chunks.extend(iter(lambda: screen.read(4096), b""))
    return b"".join(chunks).decode()


@pytest.mark.skipif(sys.platform != "linux", reason="reads a pseudo-terminal as Linux does")
def test_tables_fit_80_columns_and_heed_no_color():
    plain = in_terminal("mine", SAMPLES / "watermelon.csv", NO_COLOR="1").split("conditions,")[1]
    assert "\x1b" not in plain
    assert max(map(cell_len, plain.splitlines())) <= 80
    assert "\x1b[1m" in in_terminal("mine", SAMPLES / "watermelon.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="reads a pseudo-terminal as Linux does")
def test_escapes_in_labels_never_reach_a_terminal():
    data = write("t.csv", "x,class\n" + "\x1b[2Ja,\x1b[31m\x9b\u202ered\nb,c\n" * 9)
    run("learn", data, "-o", "m.rules")
    lossless = [("learn", data, "--format", "json"), ("predict", "m.rules", data, "--format", "json", "--keep-all")]
    lossless += [("export", "m.rules", "--dialect", dialect) for dialect in ("sqlite", "mysql")]
    outputs = [run(*args).stdout for args in lossless]
    outputs.append(in_terminal("predict", "m.rules", data, "--format", "csv", "--keep-all"))
    assert set("".join(outputs)) & set("\x1b\x9b\u202e") == set()
    assert json.loads(outputs[1])[0]["class"] == "\x1b[31m\x9b\u202ered"


def test_an_ascii_stream_does_not_crash():
    done = subprocess.run(
        [*COMMAND, "learn", SAMPLES / "watermelon.csv"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert (done.returncode, "好瓜" in done.stdout.decode()) == (0, True)


def test_a_config_equals_its_flags_and_flags_win():
    config = write(
        "c.yaml", "class: no\nmax_length: 1\nignore: [age, BMI]\nmine:\n  top: 2\n  score: [precision, recall]\n"
    )
    flags = "--class", "no", "--ignore", "age,BMI", "--top", 2, "--score", "precision, recall"
    assert as_json(*MINE, "--config", config) == as_json(*MINE, *flags, "--max-length", 1)
    assert as_json(*MINE, "--config", config, "--max-length", 2) == as_json(*MINE, *flags, "--max-length", 2)


def test_a_head_wins_over_the_configs_target():
    assert as_json("learn", CORONARY, "--config", SAMPLES / "coronary.yaml", "--head", "age > 60")["target"] == "age"


def test_lists_flags_and_costs_in_a_config():
    config = write("c.yaml", "no-optimize: true\ncost:\n  - [yes, no, 9]\n")
    assert (
        as_json("learn", CORONARY, "--config", config)
        == as_json("learn", CORONARY, "--no-optimize", "--cost", "yes", "no", 9)
        != as_json("learn", CORONARY)
    )


def test_the_top_of_a_config_is_for_learning():
    config = write("c.yaml", "output: m.rules\nmin-precision: 0.5\n")
    run("learn", CORONARY, "--config", config)
    assert "FAILED" in run("check", "m.rules", CORONARY, "--config", config, status=1).stdout


def test_a_config_as_people_type_it():
    config = write("c.yaml", "\ufeffClass：“yes”\r\nignore: [age，BMI]\r\nmine:\r\n\ttop:\t2\r\n")
    assert as_json(*MINE, "--config", config) == as_json(*MINE, "--class=yes", "--ignore=age,BMI", "--top=2")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("seed: 1\nserach: beam", "line 2: there is no key 'serach'.\nDid you mean 'search'?"),
        ("check:\n  junti: x", "line 2: there is no key 'junti'"),
        ("columns:\n  age:\n    units: years", "line 3"),
        ("columns: {agee: numeric}", "Did you mean 'age'?"),
        ("seed: 1\nseed: 2", "line 2: this key is repeated"),
        ("max-rules: many", "line 1"),
        ("search: [beam", "not valid YAML"),
    ],
)
def test_config_errors(config, words):
    assert words in refusal("learn", CORONARY, "--config", write("c.yaml", config))


@pytest.mark.parametrize(
    "data",
    [
        CORONARY,
        SAMPLES / "watermelon.csv",
        INPUTS / "18-brackets.csv",
        INPUTS / "05-semicolon-decimal-comma.csv",
        INPUTS / "15-unnamed-index.csv",
    ],
)
def test_init_writes_a_config_that_changes_nothing(data):
    run("init", data, "-o", "c.yaml")
    assert run("learn", data, "--config", "c.yaml").stdout == run("learn", data).stdout


def test_a_new_score_and_search_need_no_other_edit():
    shutil.copytree(ROOT / "rulemine", "rulemine", ignore=shutil.ignore_patterns("__pycache__"))
    with Path("rulemine/scores/catalog.py").open("a") as catalog:
        catalog.write('\n@score()\ndef twice_p(c):\n    """2p"""\n    return 2 * c.p\n')
    write(
        "rulemine/search/strategies/idle.py",
        'from rulemine.search.strategies import search\n@search()\ndef idle(frame):\n    """Nothing"""\n',
    )
    help_text = "".join(subprocess.run([*COMMAND, "learn", "--help"], capture_output=True, text=True).stdout.split())
    assert ("twice-p" in help_text, "idle" in help_text) == (True, True)


@pytest.mark.parametrize("format", ["text", "csv", "json"])
def test_plain_cells_are_kept_just_as_those_that_need_care(format, monkeypatch):
    cells = ["".join(each) for size in range(4) for each in product('a1-+=@ .,;"\\\n\t西', repeat=size)]
    pq.write_table(pa.table({"x": range(len(cells) + 1), "a long name": [*cells, None]}), "t.parquet")
    command = "predict", write("m.rules", "IF x > 9 THEN y = a\nELSE y = b"), "t.parquet", "--keep-all", "--format"
    quick = run(*command, format).stdout
    monkeypatch.setattr(predictions, "_PLAIN", "matches no cell")
    assert quick == run(*command, format).stdout
