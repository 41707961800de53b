"""The real command with real workers, killed in every way."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batch.running import (
    contents,
    finish,
    photo,
    photos,
    start,
    wait_for_outputs,
    wait_until,
    with_plugin,
)

COUNT = 60


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return with_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), COUNT)


@pytest.fixture(scope="module")
def expected(inputs, plugin, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    finish(start(inputs, "-o", out, "--recipe", "slow", "--jobs", 1, env=plugin))
    assert len(contents(out)) == COUNT
    return contents(out)


@pytest.mark.parametrize(("how", "status"), [("kill", -signal.SIGKILL), ("ctrl-c", 130)])
def test_a_command_that_was_ended_goes_on_when_rerun(
    how, status, inputs, plugin, expected, tmp_path
):
    arguments = inputs, "-o", tmp_path, "--recipe", "slow", "--jobs", 2
    command = start(*arguments, env=plugin, start_new_session=True)
    wait_for_outputs(tmp_path, 4)
    if how == "kill":
        command.kill()  # the command alone: its workers have to notice
    else:
        os.killpg(command.pid, signal.SIGINT)
    finish(command, status)
    done = len(list(tmp_path.glob("part*/*.png")))
    assert done < COUNT
    assert f"{done} up to date" in finish(start(*arguments, env=plugin))[-1]
    assert contents(tmp_path) == expected


def test_a_second_batch_keeps_out_of_a_busy_folder(inputs, plugin, tmp_path):
    first = start(inputs, "-o", tmp_path, "--recipe", "slow", "--jobs", 1, env=plugin)
    wait_for_outputs(tmp_path, 1)
    first.send_signal(signal.SIGSTOP)
    try:
        second = finish(start(inputs, "-o", tmp_path, "--recipe", "sig"), 1)
    finally:
        first.kill()
    finish(first, -signal.SIGKILL)
    assert second == [f"salplug: another batch is writing to {tmp_path}"]


def test_a_file_that_crashes_its_worker_takes_no_other_with_it(plugin, tmp_path):
    photo(photos(tmp_path / "in", 8) / "part0/3-upright.jpg", size=(64, 96))
    lines = finish(
        start("in", "-o", "out", "--recipe", "slow", "-j", 2, env=plugin, cwd=tmp_path), 1
    )
    assert lines == [
        "salplug: in/part0/3-upright.jpg: the worker crashed on this file",
        "salplug: 8 written, 0 up to date, 1 failed",
    ]


def test_a_new_version_of_a_plugin_makes_its_outputs_stale(plugin, tmp_path):
    arguments = photos(tmp_path / "in", 2), "-o", tmp_path / "out", "--recipe", "slow", "-j", 1
    newer = with_plugin(tmp_path / "newer", "2.0")
    summaries = [finish(start(*arguments, env=env))[0] for env in (plugin, plugin, newer)]
    assert [line.split()[1] for line in summaries] == ["2", "0", "2"]


class Cluster:
    """A Dask scheduler on loopback, and the workers that a test adds."""

    def __init__(self, folder):
        self._folder = folder
        self.processes = []

    def launch(self, role, *options, env=None):
        """Start a process, and wait until its log says that it is ready."""
        log = self._folder / f"{len(self.processes)}.log"
        command = [sys.executable, "-m", "dask", role, "--scheduler-file", "scheduler.json"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with log.open("w") as file:
            process = subprocess.Popen([*command, *options], cwd=self._folder, env=env, stderr=file)
        self.processes.append(process)
        ready = "Registered to" if role == "worker" else "Registering Worker plugin"
        wait_until(lambda: ready in log.read_text())
        return process

    def add_worker(self, env=None):
        return self.launch("worker", "--no-nanny", "--nthreads", "1", env=env)

    @property
    def address(self):
        return json.loads((self._folder / "scheduler.json").read_text())["address"]


@pytest.fixture
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        running.launch("scheduler", "--port", "0")
        yield running
    finally:
        for process in running.processes:
            process.kill()
            process.wait()


def test_a_cluster_loses_nothing_when_its_parts_are_killed(
    cluster, inputs, plugin, expected, tmp_path
):
    def run(out):
        arguments = inputs, "-o", tmp_path / out, "--recipe", "slow", "--scheduler", cluster.address
        return start(*arguments, env=plugin)

    doomed = cluster.add_worker(plugin)
    cluster.add_worker(plugin)
    command = run("worker")
    wait_for_outputs(tmp_path / "worker", 4)
    doomed.kill()
    assert finish(command) == [f"salplug: {COUNT} written, 0 up to date, 0 failed"]
    assert contents(tmp_path / "worker") == expected

    command = run("command")
    wait_for_outputs(tmp_path / "command", 4)
    command.kill()
    finish(command, -signal.SIGKILL)
    finish(run("command"))
    assert contents(tmp_path / "command") == expected

    command = run("scheduler")
    wait_for_outputs(tmp_path / "scheduler", 4)
    cluster.processes[0].kill()
    assert finish(command, 1) == [
        f"salplug: lost the scheduler at {cluster.address}; run again to go on"
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_cluster_is_checked_first(cluster, plugin, tmp_path):
    def refusal(source, out, recipe):
        arguments = source, "-o", out, "--recipe", recipe, "--scheduler", cluster.address
        (line,) = finish(start(*arguments, env=plugin, cwd=tmp_path), 1)
        assert not contents(tmp_path / "out")
        return line

    photos(tmp_path / "in", 2)
    cluster.add_worker()
    cluster.add_worker(with_plugin(tmp_path / "newer", "2.0"))
    line = refusal("in", "out", "slow")
    assert "slow-plugin 1.0 is not installed on worker tcp://127.0.0.1" in line
    assert "slow-plugin is 2.0, not 1.0" in line
    # This path leads each process to its own folder, as an unshared disk does.
    here = Path("/proc/self/cwd")
    assert f"the input {here}/in/part0/0.jpg is missing" in refusal(here / "in", "out", "sig")
    assert "the output folder is not shared" in refusal("in", here / "out", "sig")


@pytest.mark.parametrize("address", ["tcp://ana:secret@127.0.0.1:1", "tpc://127.0.0.1:1", ""])
def test_a_malformed_address_is_one_line_without_its_password(address, tmp_path):
    arguments = photos(tmp_path / "in", 2), "-o", tmp_path / "out", "--recipe", "sig"
    (line,) = finish(start(*arguments, "--scheduler", address), 1)
    assert "tcp://HOST:PORT" in line
    assert "secret" not in line
