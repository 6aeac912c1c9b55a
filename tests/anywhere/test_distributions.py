"""The portable archive on a Debian that is older than the one that built it, and on a newer one."""

import subprocess

from archive_case import HOST, PREFIX, ArchiveCase, plugin
from control_plane import wait_for
from roots import debian

NAME_SERVER = "127.0.53.1"
LEGACY_PROVIDER = """openssl_conf = start
[start]
providers = providers
[providers]
default = on
legacy = on
[on]
activate = 1
"""


class Checks:
    @classmethod
    def fill_root(cls):
        subprocess.run(["tar", "-xf", debian(cls.release), "-C", cls.root], check=True)

    def setUp(self):
        self.assertRegex((self.root / "etc/debian_version").read_text(), rf"^{self.release}\.")
        self.write("/etc/resolv.conf", f"nameserver {NAME_SERVER}\n")
        self.write("/etc/hosts", f"127.0.0.1 {HOST}\n")

    def trust_server(self):
        """In the way that the system's administrator would."""
        self.addCleanup(self.update_trust)
        self.write("/usr/local/share/ca-certificates/server.crt", self.certificate.read_text())
        self.update_trust()

    def update_trust(self):
        self.assertEqual(self.inside("update-ca-certificates", PATH="/usr/sbin:/usr/bin:/bin").returncode, 0)

    def test_it_plans(self):
        self.assert_plans(self.kubestow("plan", "-f", f"{PREFIX}/share/kubestow/examples/shop"))

    def test_it_trusts_what_the_system_trusts(self):
        self.assert_distrusts_server()
        self.trust_server()
        self.assert_reaches_server()

    def test_it_asks_dns_after_the_systems_own_modules(self):
        self.write("/etc/nsswitch.conf", "hosts: files myhostname resolve [!UNAVAIL=return] dns\n")
        self.write("/etc/hosts", "")
        self.write("/own.pem", self.certificate.read_text())
        log = self.folder / "dnsmasq.log"
        server = self.enterContext(subprocess.Popen([
            "dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--bind-interfaces", "--log-queries",
            f"--listen-address={NAME_SERVER}", f"--host-record={HOST},127.0.0.1", "--local=/#/", f"--log-facility={log}"],
            stderr=subprocess.DEVNULL))
        self.addCleanup(server.terminate)
        wait_for("dnsmasq", lambda: log.exists() and "started" in log.read_text(), 10)
        self.assert_reaches_server(SSL_CERT_FILE="/own.pem")
        self.assertIn(f"query[A] {HOST}", log.read_text())

    def test_tls_works_where_openssl_is_configured_to_load_a_module_of_the_system(self):
        self.write("/own.pem", self.certificate.read_text())
        self.write("/openssl.cnf", LEGACY_PROVIDER)
        self.assert_reaches_server(SSL_CERT_FILE="/own.pem", OPENSSL_CONF="/openssl.cnf")

    def test_a_plugin_of_the_kubeconfig_runs_with_the_systems_libraries(self):
        self.write("/own.pem", self.certificate.read_text())
        tokens, errors = self.call_server(plugin("/usr/bin/getconf GNU_LIBC_VERSION >/seen"), SSL_CERT_FILE="/own.pem")
        self.assertEqual(tokens, {"from-plugin"}, errors)
        self.assertEqual((self.root / "seen").read_text(), f"glibc {self.glibc}\n")


class Debian11(Checks, ArchiveCase):
    release, glibc = 11, "2.31"


class Debian13(Checks, ArchiveCase):
    release, glibc = 13, "2.41"
