import os
import subprocess
import sysconfig
import zipfile
from importlib import import_module
from pathlib import Path

import typer

from bnsumd.cli.app import app
from bnsumd.cli.main import COMMAND_MODULES
from bnsumd.config import load_config
from tests.rigs.require import program

PROJECT = Path(__file__).parents[2]
DEPLOY = PROJECT / "deploy"
# The libraries come from the tests' own environment, so that nothing is downloaded.
OFFLINE = {
    "PYTHONPATH": sysconfig.get_path("purelib"),
    "PYTHON": f"{sysconfig.get_path('scripts')}/python",
    **dict.fromkeys(("PIP_NO_DEPS", "PIP_NO_INDEX", "PIP_IGNORE_INSTALLED"), "1"),
}


def wheel(folder, version, entry="bnsumd.cli.main:main"):
    path, about = folder / f"bnsumd-{version}-py3-none-any.whl", f"bnsumd-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        for file in (PROJECT / "bnsumd").rglob("*.py"):
            archive.write(file, file.relative_to(PROJECT))
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: bnsumd\nVersion: {version}\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/entry_points.txt", f"[console_scripts]\nbnsumd = {entry}\n")
        archive.writestr(f"{about}/RECORD", "")
    return path


def install(root, *arguments):
    command = [DEPLOY / "install.sh", "--root", root, *arguments]
    return subprocess.run(command, env=os.environ | OFFLINE, capture_output=True, text=True)


def snapshot(root):
    return {path: path.lstat().st_mtime_ns for path in root.rglob("*") if path.is_file()}


def test_install_upgrade_and_uninstall_keep_the_data(tmp_path):
    program("systemd-sysusers")
    root, first = tmp_path / "scratch root", wheel(tmp_path, "1")
    config, kept = root / "etc/bnsumd/config.toml", root / "var/lib/bnsumd/kept"
    drop_in = root / "etc/systemd/system/bnsumd.service.d/sound-card.conf"

    def works():
        command = [root / "usr/local/bin/bnsumd", "--help"]
        return subprocess.run(command, env=os.environ | OFFLINE, capture_output=True).returncode == 0

    assert install(root, "--from", first, "--sound-card").returncode == 0
    assert works()
    assert load_config(config).storage.dir == Path("/var/lib/bnsumd")
    assert config.stat().st_mode & 0o077 == 0
    config.write_text("# mine")
    kept.write_text("editions")

    before = snapshot(root)
    assert install(root, "--from", first).returncode == 0
    assert snapshot(root) == before

    broken = install(root, "upgrade", "--from", wheel(tmp_path, "2", entry="bnsumd.absent:main"))
    assert (broken.returncode, "nothing was changed" in broken.stderr) == (1, True)
    assert snapshot(root) == before

    assert install(root, "upgrade", "--from", wheel(tmp_path, "3")).returncode == 0
    assert works() and drop_in.exists()
    assert [path.name for path in root.glob("opt/bnsumd/release-*/lib/*/*/bnsumd-*")] == [
        "bnsumd-3.dist-info"
    ]

    assert [install(root, "uninstall").returncode for _ in range(2)] == [0, 0]
    assert {path for path in snapshot(root) if path.parent != root / "etc"} == {config, kept}
    assert (config.read_text(), kept.read_text()) == ("# mine", "editions")


def test_a_wrong_call_names_the_cause(tmp_path):
    result = install(tmp_path, "--sound-cart")
    assert (result.returncode, "unknown argument --sound-cart" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_the_scripts_pass_shellcheck():
    subprocess.run([program("shellcheck"), DEPLOY / "install.sh", DEPLOY / "bnsumctl"], check=True)


def test_the_container_keeps_its_data_in_the_volume():
    assert load_config(DEPLOY / "container.toml").storage.dir == Path("/data")


def test_bnsumctl_names_the_configuration_to_the_commands_that_take_one(tmp_path):
    for name, script in {"id": "echo 0", "setpriv": 'echo "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for module in COMMAND_MODULES:
        import_module(f"bnsumd.cli.{module}")
    for name, command in typer.main.get_command(app).commands.items():
        passed = subprocess.check_output([DEPLOY / "bnsumctl", name], env={"PATH": tmp_path}, text=True)
        options = [option for option in command.params if "--config" in option.opts]
        assert options if "--config" in passed else all(option.hidden for option in options), name
