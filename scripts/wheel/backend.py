"""The build backend that pip calls: it builds the page, and has maturin pack it with the command."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import maturin

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / maturin.get_config()["data"]
# Pip installs `data/` in the environment's own folder, where `src/cli/view` looks for the page.
PAGE = DATA / "data/share/fuselens/page"


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    site = Path(os.environ.get("FUSELENS_PAGE") or build_page())
    if not (site / "index.html").is_file() or not any(site.glob("assets/*.wasm")):
        sys.exit(f"error: {site} is not the folder of the built page.")
    shutil.rmtree(DATA, ignore_errors=True)
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    try:
        shutil.copytree(site, PAGE)
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    finally:
        # So that a later `maturin build` cannot pack an old page.
        shutil.rmtree(DATA, ignore_errors=True)


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> NoReturn:
    sys.exit(
        "error: Fuselens has no source distribution: its source is the git repository. "
        "Build a wheel, with `pip wheel .` or `python -m build --wheel`."
    )


def build_page() -> Path:
    # On Windows it is npm.cmd, which `subprocess` does not find by the bare name.
    npm = shutil.which("npm")
    if npm is None:
        sys.exit("error: Building the page needs Node 20.19 or later. Install that, or use the wheel of a release.")
    # A clone that pip made is built once, and an incremental build only pays from the second time on.
    defaults = {} if (ROOT / "target").exists() else {"CARGO_INCREMENTAL": "0"}
    if subprocess.run([npm, "run", "build"], cwd=ROOT, env={**defaults, **os.environ}).returncode != 0:
        sys.exit("error: The page could not be built, so neither can the wheel.")
    # The page's build also finds a rustup that is not on PATH yet, and maturin must find the same one.
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    os.environ["PATH"] += os.pathsep + str(cargo_home / "bin")
    return ROOT / "dist"
