"""Refusals and endings, each in a real process with its memory and processor time capped."""

import gzip
import os
import resource
import shlex
import signal
import subprocess
import threading
from itertools import combinations
from pathlib import Path

import pytest
from support import COMMAND, CORONARY, refusal, run, write

MEGABYTE = 2**20


def capped(*args, memory=2000, file_size=resource.RLIM_INFINITY, **streams):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory * MEGABYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size,) * 2)

    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([*COMMAND, *map(str, args)], preexec_fn=cap, text=True, **streams)


def refused(*args, **caps):
    process = capped(*args, **caps)
    _, errors = process.communicate()
    assert process.returncode == 2, errors
    assert "Traceback" not in errors
    return errors


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    "content",
    [
        lambda: ",".join(f"c{j}" for j in range(100_001)) + "\n",
        lambda: "a,b\n1," + "x" * 20 * MEGABYTE,
        lambda: "a,b\n1," + "x" * 17 * MEGABYTE + "\n2,y\n",
        lambda: 'a,b\n1,"' + ("x" * 1023 + "\n") * 17 * 1024 + '"\n2,y\n',
        lambda: 'a,b\n1,"' + ("x" * 999 + "\n") * 20_000,
        lambda: gzip.compress(b"a,b\n") + gzip.compress((b"1," + b"x" * 1021 + b"\n") * 16_384) * 200,
        lambda: "a,class\n" + "".join(f"1,c{row}\n" for row in range(2_001)),
    ],
    ids=["columns", "cell", "row", "quoted row", "open quote", "unpacked size", "classes"],
)
def test_limits_on_data(content):
    assert "limit" in refused("learn", write("t.csv", content()))


@pytest.mark.parametrize(
    "content",
    [LAUGHS, "a: " + "[" * 5000, "a: &a [*a]", "# " + "x" * 2 * MEGABYTE],
    ids=["aliases", "nesting", "cycle", "size"],
)
def test_limits_on_configs(content):
    assert "limit" in refused("learn", CORONARY, "--config", write("c.yaml", content))


@pytest.mark.parametrize(
    "args",
    [
        ["prove", "(" * 5000 + "p" + ")" * 5000],
        ["prove", "not " * 5000 + "p"],
        ["prove", " -> ".join("p" * 5000)],
        ["prove", " <-> ".join("p" * 40), "--steps"],
        ["scores", "--counts", "1,1,2,2", "--score", "+".join(["lift"] * 500)],
    ],
    ids=["brackets", "negations", "arrows", "normal form", "terms"],
)
def test_limits_on_expressions(args):
    assert "limit" in refused(*args)


def test_limits_on_rule_files():
    assert "limit" in refused("lint", write("r.rules", "#" * 33 * MEGABYTE))
    assert "deeply" in refused("lint", write("r.json", "[" * 100_000))


@pytest.fixture
def long_prediction():
    write("out.csv", "earlier")
    return ("predict", write("r.rules", "IF x < 5 THEN c = a ELSE c = b"), write("t.csv", "x\n" + "1\n" * 200_000))


def only_the_earlier_output_is_left():
    return Path("out.csv").read_text() == "earlier" and not list(Path().glob(".*"))


def test_a_full_disk(long_prediction):
    assert "out.csv" in refused(*long_prediction, "-o", "out.csv", file_size=10_000)
    assert only_the_earlier_output_is_left()


def test_running_out_of_memory():
    write("out.csv", "earlier")
    with Path("/dev/zero").open("rb") as endless:
        assert "memory" in refused("evaluate", "-", "-o", "out.csv", stdin=endless, memory=800)
    assert only_the_earlier_output_is_left()


def test_a_closed_pipe(long_prediction):
    process = capped(*long_prediction)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_an_interrupt(long_prediction, number, status):
    os.mkfifo("pipe.csv")
    process = capped(*long_prediction[:2], "pipe.csv", "-o", "out.csv")
    with Path("pipe.csv").open("w"):
        process.send_signal(number)
        process.send_signal(number)
        _, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (status, False)
    assert only_the_earlier_output_is_left()


def in_shell(redirection, *args, **settings):
    command = shlex.join([*COMMAND, *map(str, args)])
    return subprocess.run(f"{command} {redirection}", shell=True, capture_output=True, text=True, **settings)


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_broken_error_stream_changes_no_status(redirection):
    rules = write("r.rules", "IF age > 1000 THEN chd = yes")
    assert in_shell(redirection, "check", rules, CORONARY, "--format", "json").returncode == 0
    assert in_shell(redirection, "check", rules, "absent.csv").returncode == 2
    assert in_shell(redirection, "check", "--wrong").returncode == 2


def test_closed_streams_are_named():
    rules = write("r.rules", "IF TRUE THEN age > 0")
    for redirection, data, stream in ((">&-", CORONARY, "standard output"), ("<&-", "-", "standard input")):
        done = in_shell(redirection, "check", rules, data)
        assert (done.returncode, f"{stream}: it is closed" in done.stderr) == (2, True)
    assert in_shell(">&- <&- 2>&-", "check", rules, CORONARY, "-o", "out.txt").returncode == 0
    assert "PASSED" in Path("out.txt").read_text()
    assert in_shell(">/dev/full", "--help").returncode == 2


def test_a_thread_that_cannot_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert "--jobs 1" in refusal("evaluate", CORONARY, "--jobs", 2)


def test_a_fault_of_the_program_is_not_a_failed_gate(monkeypatch):
    monkeypatch.setattr("rulemine.logic.lint.lint", lambda _: 1 / 0)
    assert "ZeroDivisionError" in run("lint", write("r.rules", "IF a = b THEN c = d"), status=70).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_solver_can_be_interrupted(number):
    holes, pigeons = range(13), range(14)
    clauses = ["(" + " or ".join(f"p{pigeon}h{hole}" for hole in holes) + ")" for pigeon in pigeons]
    clauses += [f"(p{a}h{hole} nand p{b}h{hole})" for hole in holes for a, b in combinations(pigeons, 2)]
    process = capped("prove", f"not ({' and '.join(clauses)})")
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(3)
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == ("Interrupted. No file was changed.\n", 130)


def test_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "∧" in in_shell("", "prove", "--help", env=environment).stdout
    assert "───" in in_shell("", "learn", CORONARY, env=environment).stderr


def test_the_time_limit_is_for_the_whole_evaluation(monkeypatch):
    from rulemine.learners import learn

    limits, original = [], learn.learn
    monkeypatch.setattr(
        learn, "learn", lambda table, settings: limits.append(settings.time_limit) or original(table, settings)
    )
    run("evaluate", CORONARY, "--time-limit", 100, "--jobs", 2, "--folds", 5, "--score", "lift", "--score", "wracc")
    assert len(limits) == 10
    assert sum(limits) <= 2 * 100
