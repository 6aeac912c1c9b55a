"""Headless Chromium and Firefox, for the tests and the benchmark of the HTML report."""

import os
import shutil
import unittest

from selenium.webdriver import Chrome, ChromeOptions, Firefox, FirefoxOptions
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.firefox.service import Service as FirefoxService

# These keep Firefox from updating itself, reporting, and fetching lists in the background.
QUIET_FIREFOX: dict[str, str | int | bool] = {
    "app.normandy.enabled": False, "app.update.disabledForTesting": True, "browser.region.network.url": "",
    "browser.region.update.enabled": False, "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False, "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False, "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False, "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False, "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False, "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False, "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False, "network.dns.disabled": True, "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1", "toolkit.telemetry.enabled": False}


def open_chromium() -> Chrome:
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    flags = ["headless", "window-size=1280,860", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run",
             "disable-background-networking", "disable-component-update", "disable-sync"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")  # Chromium's sandbox refuses root
    options.arguments.extend(f"--{flag}" for flag in flags)
    return Chrome(options=options, service=ChromeService(shutil.which("chromedriver") or "chromedriver"))


def open_firefox() -> Firefox:
    if "KUBESTOW_SKIP_FIREFOX" in os.environ:
        raise unittest.SkipTest("geckodriver is not installed")
    options = FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or "firefox-esr"
    options.arguments.extend(["--headless", "--width=1280", "--height=860"])
    for name, value in QUIET_FIREFOX.items():
        options.set_preference(name, value)
    driver = os.environ.get("KUBESTOW_GECKODRIVER", "geckodriver")
    return Firefox(options=options, service=FirefoxService(driver, log_path=os.devnull))
