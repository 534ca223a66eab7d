"""Both ways of installing give a command and a package that work outside the checkout."""

import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from commands import ROOT, contents, copy_product, run

from model.version import VERSION

# Offline: the build borrows the pinned backend from the development tools.
PIP = ("-m", "pip", "install", "--no-index", "--no-build-isolation", "--check-build-dependencies")
TOOLS = {"PYTHONPATH": sysconfig.get_path("purelib")}


def from_wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", source)  # by way of the source archive
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def from_git(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    settings = ("user.name=Test", "user.email=test@example.com", "commit.gpgsign=false")
    git = ("git", *(word for setting in settings for word in ("-c", setting)))
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Test"]):
        run(*git, *words, cwd=source)
    return f"git+{source.as_uri()}"


def install(folder, way):
    """The folder of commands of an environment that holds House Edge and nothing else."""
    source = copy_product(folder / "source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(folder / "venv", symlinks=sys.platform != "win32")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": folder / "venv"}))
    run(scripts / "python", *PIP, way(source), cwd=folder, env=TOOLS)
    shutil.rmtree(source / "model")
    return scripts


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"), from_wheel)


def test_git_installs_the_same_files_as_the_wheel(scripts, tmp_path):
    def installed(venv):
        places = [*venv.glob("**/house_edge"), venv / "share"]
        found = [item for place in places for item in contents(place.resolve()).items()]
        return {p.relative_to(venv.resolve()): text for p, text in found if p.suffix != ".pyc"}

    other = install(tmp_path, from_git)
    assert installed(other.parent) == installed(scripts.parent)
    assert Path("share/house-edge/predict.py") in installed(other.parent)
    assert VERSION.encode() in run(other / "house-edge", "--version").stdout


def test_the_package_is_typed_and_has_no_dependencies(scripts, tmp_path):
    program = (
        "import house_edge.api; from importlib import metadata, resources\n"
        "(only,) = metadata.distributions()\n"
        "print(only.version, only.requires, only.read_text('top_level.txt').strip())\n"
        "print((resources.files('house_edge') / 'py.typed').is_file())"
    )
    printed = run(scripts / "python", "-c", program, cwd=tmp_path).stdout.decode()
    assert printed.split() == [VERSION, "None", "house_edge", "True"]


def test_every_command_works(scripts, tmp_path):
    for words in (
        "simulate --out kit --episodes 8 4 4",
        "fit --data kit --out p.json",
        "predict --data kit --params p.json --split validation --out a.csv",
        "diagnose --data kit --params p.json",
        "explain --data kit --params p.json --out machines.csv",
        "score --data kit a.csv",
        "compare --data kit a.csv kit/public/validation/reference.csv",
        "pack --data kit --params p.json --out entry.zip",
        "check --data kit entry.zip",
        "verify entry.zip --data kit --submission submission.csv",
        "report --data kit --params p.json --out report.html",
        "demo --episodes 4 1 1",
    ):
        run(scripts / "house-edge", *words.split(), cwd=tmp_path)
    assert (tmp_path / "demo/report.html").exists()
    assert not (tmp_path / "params.json").exists()


def test_parameters_default_to_the_current_folder(scripts, small_kit, tmp_path):
    predict = (scripts / "house-edge", "predict", "--data", small_kit, "--out", "-")
    run(*predict, "--no-refit", cwd=tmp_path, code=1)
    fitted_in_memory = run(*predict, "--method", "global", cwd=tmp_path).stdout
    run(scripts / "house-edge", "fit", "--data", small_kit, "--method", "global", cwd=tmp_path)
    assert (tmp_path / "params.json").exists()
    assert run(*predict, "--no-refit", cwd=tmp_path).stdout == fitted_in_memory


def test_an_installed_pack_gives_the_checkouts_bytes(scripts, small_kit, tmp_path):
    words = ("pack", "--data", small_kit, "--method", "pooled", "--out")
    run(scripts / "house-edge", *words, "installed.zip", cwd=tmp_path)
    run(sys.executable, "-m", "model", *words, tmp_path / "checkout.zip", cwd=ROOT)
    assert (tmp_path / "installed.zip").read_bytes() == (tmp_path / "checkout.zip").read_bytes()


def test_an_installed_pack_takes_a_method_that_calls_ours(scripts, small_kit, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import house_edge as edge\n"
        "fit = lambda episodes: edge.fit(episodes, 'pooled')\n"
        "forecast = lambda episode, state: edge.forecast(episode, state).values()\n"
    )
    words = ("pack", "--data", small_kit, "--method", "mine.py", "--out", "entry.zip")
    assert b"byte for byte" in run(scripts / "house-edge", *words, cwd=tmp_path).stdout


def test_an_installed_pack_does_not_pass_over_a_changed_script(scripts, small_kit, tmp_path):
    with (copy_product(tmp_path) / "predict.py").open("a") as script:
        script.write("# my step\n")
    words = ("pack", "--data", small_kit, "--method", "pooled", "--out", "entry.zip")
    errors = run(scripts / "house-edge", *words, cwd=tmp_path, code=1).stderr
    assert b"predict.py: not the installed code" in errors
