"""Finds Chromium, or installs it. CHROMIUM names another executable."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def install_if_missing():
    if not shutil.which("chromium"):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            find_or_install(playwright)


def find_or_install(playwright):
    if found := os.environ.get("CHROMIUM") or shutil.which("chromium"):
        return found
    own = playwright.chromium.executable_path
    if Path(own).exists():
        return own
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        packages = ["chromium", "chromium-headless-shell"]
        install = ["apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages]
        subprocess.run(install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=False)
        if found := shutil.which("chromium"):
            return found
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    subprocess.run(download, check=True)
    return own
