"""A real scheduler and two worker processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import COMMAND, CORONARY, SAMPLES, refusal, run, write

import rulemine
from rulemine.data.files import SharedFile

FILES = [SAMPLES / f"coronary{suffix}.csv" for suffix in ("", "-new", "-broken")]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the cluster did not get there in a minute")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import distributed

    folder = tmp_path_factory.mktemp("cluster")
    notice = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*args):
            command = [
                sys.executable,
                "-m",
                "dask",
                *args,
                "--host=127.0.0.1",
                "--no-dashboard",
                "--dashboard-address=127.0.0.1:0",
                f"--scheduler-file={notice}",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port=0")
        workers = [start("worker", "--no-nanny", "--nthreads=1") for _ in range(2)]
        wait_for(lambda: notice.exists() and notice.read_text().endswith("}"))
        address = json.loads(notice.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, workers, client


def test_workers_read_the_callers_file_and_pass_on_warnings(cluster):
    address, _, client = cluster
    decoy = Path(next(iter(client.run(os.getcwd).values())), "t.csv")
    decoy.write_text("x,y\n1,a\n")
    rules, data = write("r.rules", "IF TRUE THEN x > 0\nIF y = b THEN x > 0"), write("t.csv", "x,y\n-1,a\n")
    result = run("check", rules, data, "--scheduler", address, status=1)
    assert "t.csv:2: x = -1" in result.stdout
    assert (
        "t.csv: skipped"
        in run(
            "predict", write("m.rules", "IF x > 0 THEN c = a"), write("t.csv", "x,y\n,\n1,a\n"), "--scheduler", address
        ).stderr
    )
    shared = SharedFile.of(data)
    write(data, "x,y\nanother,file\n")
    with pytest.raises(rulemine.InputError, match="same file"):
        rulemine.predict("m.rules", shared)


def test_results_equal_the_local_ones_and_survive_a_lost_worker(cluster, monkeypatch):
    address, workers, client = cluster
    run("learn", CORONARY, "-o", "m.rules")
    for args, status in [
        (["predict", "m.rules", *FILES, "--keep=age"], 0),
        (["check", SAMPLES / "coronary.rules", *FILES], 1),
        (["evaluate", CORONARY, "--folds=3"], 0),
    ]:
        assert run(*args, "--scheduler", address, status=status).stdout == run(*args, status=status).stdout
    assert "no column" in refusal(
        "predict", "m.rules", Path(write("t.csv", "a,b\n1,2\n")).resolve(), "--scheduler", address
    )

    args = "evaluate", CORONARY, "--folds=20", "--score=laplace", "--score=m-estimate"
    with subprocess.Popen(
        [*COMMAND, *map(str, args), "--scheduler", address], stdout=subprocess.PIPE, text=True
    ) as command:
        wait_for(lambda: all(client.processing().values()))
        workers[0].kill()
        assert command.communicate(timeout=120)[0] == run(*args).stdout
    assert len(client.nthreads()) == 1

    monkeypatch.setattr("rulemine.cluster.WORKER_SECONDS", 1)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (wait_for(lambda: any(client.processing().values())), workers[1].kill()))
        assert "no worker" in refusal(*args, "--scheduler", address)


def test_an_unreachable_scheduler():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no scheduler answers" in refusal(
            "evaluate", CORONARY, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}"
        )


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    message = refusal("evaluate", CORONARY, "--scheduler", "127.0.0.1:1")
    assert ("[cluster]" in message, message.count("\n")) == (True, 1)
