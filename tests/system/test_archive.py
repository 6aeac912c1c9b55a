"""The portable archive, in a root that holds nothing else. `./dev anywhere` has the slower checks."""

import hashlib
import platform
import shutil
import subprocess
import sys
import tarfile
import unittest

import yaml

from archive_case import HOST, PREFIX, ArchiveCase, archive, plugin
from product import ROOT, run

SHOP = f"{PREFIX}/share/kubestow/examples/shop"


class EmptyRoot(ArchiveCase):
    def test_it_gives_the_plan_that_the_build_gives(self):
        result = self.kubestow("plan", "-f", SHOP)
        self.assert_plans(result)
        self.assertEqual(result.stdout, run("plan", "-f", ROOT / "examples/shop").stdout)

    def test_it_finds_its_folder_through_links_and_the_path(self):
        (self.root / "links").mkdir()
        (self.root / "links/absolute").symlink_to(f"{PREFIX}/bin/kubectl-stow")
        (self.root / "links/relative").symlink_to("absolute")
        self.assert_plans(self.inside("relative", "plan", "-f", SHOP, PATH="/links"))
        self.assert_plans(self.inside("links/absolute", "plan", "-f", SHOP))

    def test_a_lone_copy_of_the_launcher_says_what_is_missing(self):
        shutil.copy(self.prefix / "bin/kubestow", self.root / "copy")
        result = self.inside("/copy", "--version")
        self.assertEqual(result.returncode, 2)
        self.assertIn("Keep the archive's folder whole", result.stderr)

    def test_it_looks_up_a_name_and_trusts_the_cas_of_each_distribution(self):
        self.write("/etc/hosts", f"127.0.0.1 {HOST}\n")
        self.assert_distrusts_server()
        for path in ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                     "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"):
            bundle = self.write(path, self.certificate.read_text())
            with self.subTest(path):
                self.assert_reaches_server()
            bundle.unlink()
        self.write("/own.pem", self.certificate.read_text())
        self.assert_reaches_server(SSL_CERT_FILE="/own.pem")

    def test_a_plugin_of_the_kubeconfig_gets_the_environment_unchanged(self):
        def outside(*arguments, **environment):
            return subprocess.run([self.prefix / "bin/kubestow", *arguments], env=environment, capture_output=True, text=True)

        seen = self.folder / "environment"
        given = {"KUBECONFIG": str(self.root / "kubeconfig"), "SSL_CERT_FILE": str(self.certificate), "LD_LIBRARY_PATH": "/own"}
        tokens, errors = self.call_server(plugin(f"cat /proc/$$/environ >{seen}"), "127.0.0.1", outside, **given)
        self.assertEqual(tokens, {"from-plugin"}, errors)
        received = dict(each.split("=", 1) for each in seen.read_text().split("\0") if each)
        del received["KUBERNETES_EXEC_INFO"]
        self.assertEqual(received, given)

    def test_the_libraries_come_with_their_licences_and_sources(self):
        licences = self.prefix / "share/doc/kubestow/libraries"
        sources = dict(line.split() for line in (licences / "sources.txt").read_text().splitlines())
        self.assertRegex(sources["libc6"], r"^glibc=\d")
        self.assertLessEqual({"libcurl4", "libssl3", "libcli11-dev"}, set(sources))
        self.assertEqual({path.stem for path in licences.glob("*.copyright")}, set(sources))
        self.assertIn("LESSER GENERAL PUBLIC", (licences / "common-licenses/LGPL-2.1").read_text())


@unittest.skipUnless(platform.machine() == "x86_64", "the manifest is for x86-64")
class Krew(unittest.TestCase):
    def test_the_archive_has_only_the_files_and_folders_that_krew_unpacks(self):
        with tarfile.open(archive()) as members:
            self.assertEqual({member.type for member in members}, {tarfile.REGTYPE, tarfile.DIRTYPE})

    def test_the_manifest_names_the_archive_in_the_release_of_its_version(self):
        command = [sys.executable, ROOT / "tools/krew_manifest.py", archive()]
        spec = yaml.safe_load(subprocess.check_output([*command, "https://example.com/a/b/"]))["spec"]
        version = "v" + run("--version").stdout.split()[1]
        (linux,) = spec["platforms"]
        self.assertEqual((spec["version"], linux["uri"], linux["sha256"]),
                         (version, f"https://example.com/a/b/releases/download/{version}/{archive().name}",
                          hashlib.sha256(archive().read_bytes()).hexdigest()))
        self.assertEqual(subprocess.run([*command, "a/b"], capture_output=True).returncode, 2)
