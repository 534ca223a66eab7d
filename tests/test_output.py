"""An output is replaced whole or left alone, and nothing else is left behind."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from model.errors import HouseEdgeError
from model.support.output import Output

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes, devices or pipes")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
ROOT = Path(__file__).parents[1]


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out.csv").write_bytes(b"old")
    return tmp_path / "out.csv"


def write(path, content=b"new", inputs=()):
    with Output(path, inputs) as output:
        output.write(content)


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def in_a_process(path, before="", **options):
    script = f"from model.support.output import Output\n{before}\n"
    script += f"with Output({str(path)!r}) as output: output.write(b'new' * 1000)"
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **options)


def test_a_file_is_made_or_replaced(old):
    long_name = "n" * 100
    write(old, b"a\nb\n")
    write(old.parent / long_name)
    assert listing(old.parent) == {"out.csv": b"a\nb\n", long_name: b"new"}


def test_nothing_is_on_disk_during_the_work(old):
    with Output(old), Output(old.parent / "other.csv"):
        assert listing(old.parent) == {"out.csv": b"old"}
    assert listing(old.parent) == {"out.csv": b"old"}


def test_what_is_staged_but_not_committed_is_dropped(old):
    with pytest.raises(HouseEdgeError), Output(old) as output:
        output.stage(b"new")
        raise HouseEdgeError("the other output failed")
    assert listing(old.parent) == {"out.csv": b"old"}


@pytest.mark.parametrize("step", ["os.fsync", "pathlib.Path.replace"])
@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), HouseEdgeError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_loses_nothing(old, monkeypatch, step, failure, raised):
    def fail(*_):
        raise failure

    monkeypatch.setattr(step, fail)
    with pytest.raises(raised):
        write(old)
    assert listing(old.parent) == {"out.csv": b"old"}


@posix
def test_a_write_that_the_system_cuts_short_loses_nothing(old):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert "out.csv: cannot be written: File too large" in in_a_process(old, limit).stderr
    assert listing(old.parent) == {"out.csv": b"old"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent/out.csv", "no folder"),
        ("out.csv/below.csv", "cannot be written"),
        (".", "a folder, expected the name of a file"),
        ("new/", "a folder, expected the name of a file"),
        pytest.param("n" * 300, "cannot be written", marks=posix, id="long name"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(old, name, message):
    with pytest.raises(HouseEdgeError, match=message):
        Output(f"{old.parent}/{name}").__enter__()
    assert listing(old.parent) == {"out.csv": b"old"}


@posix
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_what_is_read_only_is_refused_before_the_work(folder_mode, file_mode):
    with TemporaryDirectory() as folder:
        path = Path(folder, "out.csv")
        path.write_bytes(b"old")
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        # Root may write anywhere, so the child gives that up first.
        before = "import os\nif os.getuid() == 0: os.setuid(65534)\nOutput.write = None"
        assert "out.csv: cannot be written" in in_a_process(path, before).stderr
        assert listing(path.parent) == {"out.csv": b"old"}


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_refused_under_any_name(old, link):
    link(old.parent / "alias.csv", old)
    for path in (old, old.parent / "alias.csv"):
        with pytest.raises(HouseEdgeError, match="this is the input"):
            write(path, inputs=[old.parent / "absent.json", old])
    assert old.read_bytes() == b"old"


@posix
def test_links_and_modes_are_kept(old):
    old.chmod(0o640)
    for link, target in (("link", "out.csv"), ("dangling", "made.csv")):
        (old.parent / link).symlink_to(target)
        write(old.parent / link)
        assert (old.parent / link).is_symlink()
        assert (old.parent / target).read_bytes() == b"new"
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    (old.parent / "plain").touch()
    assert (old.parent / "made.csv").stat().st_mode == (old.parent / "plain").stat().st_mode


def test_a_dash_is_stdout(capsysbinary):
    write("-", b"a\nb\n")
    assert capsysbinary.readouterr().out == b"a\nb\n"


@posix
def test_a_redirected_descriptor_is_written_not_replaced(old):
    with old.open("ab") as log:
        assert in_a_process("/dev/stdout", stdout=log).returncode == 0
    assert old.read_bytes() == b"old" + b"new" * 1000


@posix
def test_a_pipe_is_written_and_a_closed_one_is_left_to_the_caller(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe)
    assert os.read(reader, 9) == b"new"
    with pytest.raises(BrokenPipeError), Output(pipe) as output:
        os.close(reader)
        output.write(b"new")
    assert pipe.is_fifo()


@linux
def test_a_full_device_is_an_error():
    with Path("/dev/full").open("wb") as full:
        assert "-: cannot be written: No space left" in in_a_process("-", stdout=full).stderr
