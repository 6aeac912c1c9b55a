"""How the commands find and read a cluster."""

import base64
import json
import os
import sys
import unittest
import urllib.parse

from control_plane import ControlPlane, free_port, wait_for
from objects import await_node, node, pod
from product import run
from replica import Replica, grant
from servers import Mock, Relay

PLUGIN = """
import json, os, sys
with open(sys.argv[1], "a") as calls:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=calls)
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
                  "status": json.loads(os.environ["STATUS"])}))
"""


def names_in(result):
    return [item["metadata"]["name"] for item in json.loads(result.stdout)["items"] if item["kind"] == "Node"]


class Client(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.folder = cls.plane.folder
        cls.plane.create(node("only", "a"))

    def snapshot(self, config, *flags, **environment):
        result = run("snapshot", *flags,
                     env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "KUBECONFIG": str(config), **environment})
        self.assertNotIn(self.plane.token, result.stdout + result.stderr)
        return result

    def as_user(self, user, cluster=None, **environment):
        return self.snapshot(self.plane.write_kubeconfig("config", user, cluster), **environment)

    def assert_reads(self, result):
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(names_in(result), ["only"])

    def assert_fails(self, result, status, message):
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(message, result.stderr)

    def plugin(self, status, **fields):
        (self.folder / "calls").write_text("")
        return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": sys.executable,
                         "args": ["-c", PLUGIN, str(self.folder / "calls")],
                         "env": [{"name": "STATUS", "value": json.dumps(status)}], **fields}}

    def test_each_kind_of_credential(self):
        certificate, key = ((self.folder / f"client.{part}").read_text() for part in ("crt", "key"))
        (self.folder / "token").write_text(self.plane.token + "\n")
        for user in [{"token": self.plane.token}, {"tokenFile": "token", "token": "outdated"},
                     {"client-certificate": "client.crt", "client-key": "client.key"},
                     {"client-certificate-data": base64.b64encode(certificate.encode()).decode(),
                      "client-key-data": base64.b64encode(key.encode()).decode()},
                     self.plugin({"clientCertificateData": certificate, "clientKeyData": key})]:
            with self.subTest(list(user)):
                self.assert_reads(self.as_user(user))
        self.assert_fails(self.as_user({"token": "wrong"}), 3, "Unauthorized")

    def test_a_plugin_is_told_of_the_cluster_and_asked_once(self):
        self.assert_reads(self.as_user(self.plugin({"token": self.plane.token}, provideClusterInfo=True)))
        (told,) = map(json.loads, (self.folder / "calls").read_text().splitlines())
        self.assertEqual(told["spec"]["cluster"]["server"], f"https://127.0.0.1:{self.plane.port}")
        self.assert_fails(self.as_user(self.plugin({"token": [self.plane.token]})), 3, "printed no ExecCredential")
        self.assert_fails(self.as_user(self.plugin({"token": "a\r\nX: y"})), 3, "line break")
        self.assert_fails(self.as_user(self.plugin({}, command="no-such-plugin", installHint="Get it here")), 3, "Get it here")

    def test_a_plugin_that_fails_is_not_run_by_every_watch(self):
        with Replica(self.plane.write_kubeconfig("config", self.plugin({})), "--schedule") as replica:
            wait_for("failures", lambda: replica.metric("watch_failures_total") > 40, pause=0.05)
        self.assertLess(len((self.folder / "calls").read_text().splitlines()), 8)

    def test_an_object_past_the_limits_is_left_out_by_name(self):
        self.addCleanup(self.plane.delete, self.plane.create(pod("huge", "2P")))
        result = self.snapshot(self.plane.kubeconfig)
        self.assertIn("Pod/default/huge is left out of every answer: cpu: larger than", result.stderr)
        self.assertEqual(run("plan", "-f", "-", input=result.stdout).returncode, 0)

    def test_files_are_merged_and_the_first_wins(self):
        good = self.plane.write_kubeconfig("good", {"token": self.plane.token})
        first = self.folder / "first"
        first.write_bytes("\ufeffcurrent-context: mine\r\nusers:\r\n- name: stranger\r\n  user: {token: wrong}\r\ncontexts:\r\n"
                          "- name: mine\r\n  context: {cluster: test, user: stranger}\r\n".encode())
        listed = f"{self.folder}/missing:{first}::{good}"
        self.assert_fails(self.snapshot(listed), 3, "Unauthorized")
        self.assert_reads(self.snapshot(listed, "--context", "test"))
        self.assert_reads(self.snapshot(f"{good}:{first}"))
        self.assert_reads(self.snapshot(first, "--kubeconfig", good))
        self.assert_fails(self.snapshot(listed, "--context", "other"), 2, 'no context named "other"')
        self.assert_fails(self.snapshot(""), 2, "there is no kubeconfig")

    def test_a_fault_in_a_kubeconfig_has_a_line_and_quotes_no_secret(self):
        secret = self.plane.token
        for user in (secret, {"client-key": secret}, {"client-key-data": secret + "!"}, {"exec": secret}, {"token": [secret]}):
            self.assert_fails(self.as_user(user), 2, "config:1: ")

    def test_the_servers_certificate_is_verified(self):
        user = {"token": self.plane.token}
        self.assert_fails(self.as_user(user, {"certificate-authority": "client.crt"}), 3, "certificate")
        self.assert_fails(self.as_user(user, {"certificate-authority": ""}), 3, "certificate")
        self.assert_fails(self.as_user(user, {"tls-server-name": "other.test"}), 3, "other.test")
        self.assert_reads(self.as_user(user, {"tls-server-name": "kubernetes.default.svc"}))
        self.assertIn("turns off", self.as_user(user, {"certificate-authority": "", "insecure-skip-tls-verify": True}).stderr)
        self.assert_fails(self.as_user(user, {"server": f"https://127.0.0.1:{free_port()}"}), 3, "cannot list pods")

    def test_a_proxy_from_the_kubeconfig_or_the_environment(self):
        user = {"token": self.plane.token}
        with Relay(self.plane.port, as_proxy=True) as proxy:
            url = f"http://127.0.0.1:{proxy.port}"
            self.assert_reads(self.as_user(user, HTTPS_PROXY=url))
            self.assertEqual(proxy.connects, [])
            self.assert_reads(self.as_user(user, {"proxy-url": url}))
            self.assert_reads(self.as_user(user, {"server": "https://kubernetes:1"}, HTTPS_PROXY=url))
            self.assert_reads(self.as_user(user, {"server": "https://kubernetes.default:1",
                                                  "proxy-url": f"socks5://127.0.0.1:{proxy.port}"}))
            self.assertEqual(proxy.connects, [f"127.0.0.1:{self.plane.port}", "kubernetes:1", "kubernetes.default"])
        result = self.as_user(user, {"server": "https://kubernetes:1"}, HTTPS_PROXY="http://me:open sesame@127.0.0.1:1")
        self.assert_fails(result, 3, "proxy")
        self.assertNotIn("sesame", result.stderr)

    def test_a_forbidden_kind_is_a_warning_that_the_snapshot_keeps(self):
        user = {"token": self.plane.token, "as": "developer"}
        self.assert_fails(self.as_user(user), 3, "cannot be listed by this user")
        self.plane.kubectl("create", "rolebinding", "developer", "--clusterrole=cluster-admin", "--user=developer")
        result = self.as_user(user)
        self.assertIn("nodes may not be listed, so an assumed cluster", result.stderr)
        self.assertIn("pods may be listed only in namespace default", result.stderr)
        self.assertIn("nodes may not be listed", run("plan", "-f", "-", input=result.stdout).stderr)

    def test_a_pods_token_is_read_again_when_it_rotates(self):
        account = self.folder / "account"
        account.mkdir()
        (account / "ca.crt").write_bytes((self.folder / "apiserver.crt").read_bytes())
        (account / "namespace").write_text("kube-system")
        (account / "token").write_text("expired")
        in_pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(self.plane.port),
                  "KUBESTOW_SERVICE_ACCOUNT": str(account)}
        with Replica(self.folder / "none", "--schedule", environment=in_pod) as replica:
            wait_for("a refusal", lambda: replica.logged("cannot list pods"))
            (account / "token").write_text(token := grant(self.plane, "schedule"))
            self.assertEqual(await_node(self.plane, self.plane.create(pod("web"))), "only")
            self.assertNotIn(token, json.dumps(replica.logged("")))

    def test_pages_throttling_and_an_expired_list(self):
        def page(name, then):
            return 200, {"kind": "NodeList", "metadata": {"continue": then, "resourceVersion": "1"},
                         "items": [{"metadata": {"name": name}}]}

        script = [(429, {}, ("Retry-After", "0")), page("old", "a+b="), (410, {}), page("one", "c"), (503, b"<html>"),
                  page("two", "")]
        asked = []

        def answer(request, _):
            url = urllib.parse.urlsplit(request.path)
            if url.path == "/api/v1/nodes":
                asked.append(urllib.parse.parse_qs(url.query).get("continue", [""])[0])
                return script.pop(0)
            return (200, {"kind": "List", "items": []}) if url.query and "autoscaling" not in url.path else (404, {})

        with Mock(answer) as server:
            result = self.as_user({}, {"server": f"http://127.0.0.1:{server.port}"})
            self.assertEqual((names_in(result), asked), (["one", "two"], ["", "", "a+b=", "", "c", "c"]))
            self.assertIn("horizontalpodautoscalers are not served", result.stderr)
            for body in (b"<html>Sign in</html>", b'{"kind":"NodeList","items":[{"metadata":{"name":"cut'):
                script.append((200, body))
                self.assert_fails(self.as_user({}, {"server": f"http://127.0.0.1:{server.port}"}), 3, "cannot list nodes")
