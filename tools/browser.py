"""Headless Chromium, for the tests and the benchmark of the HTML report."""

import os
import shutil

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service


def open_browser() -> Chrome:
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "window-size=1280,860", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run",
             "disable-background-networking", "disable-component-update", "disable-sync"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")  # Chromium's sandbox refuses root
    options.arguments.extend(f"--{flag}" for flag in flags)
    return Chrome(options=options, service=Service(shutil.which("chromedriver") or "chromedriver"))


def set_scheme(browser: Chrome, scheme: str) -> None:
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
