"""Small servers on loopback that stand between kubestow and the API server, or in place of one."""

import base64
import contextlib
import http.server
import json
import select
import socket
import socketserver
import ssl
import threading


class Serving:
    def __enter__(self):
        self.port = self.server.server_address[1]
        self.server.daemon_threads = True
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Relay(Serving):
    """Passes connections on to one port, until it is cut. As a proxy it first answers CONNECT, or SOCKS5 by name."""

    def __init__(self, target_port, as_proxy=False):
        self.is_cut, self.connects = False, []
        relay = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                if as_proxy and self.request.recv(1, socket.MSG_PEEK) == b"\5":
                    self.request.recv(256)
                    self.request.sendall(b"\5\0")
                    relay.connects.append(self.request.recv(512)[5:-2].decode())
                    self.request.sendall(b"\5\0\0\1" + bytes(6))
                elif as_proxy:
                    relay.connects.append(self.request.recv(65536).decode().split()[1])
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", target_port)) as target:
                    while not relay.is_cut:
                        for source in select.select([self.request, target], [], [], 0.05)[0]:
                            if not (data := source.recv(65536)):
                                return
                            (target if source is self.request else self.request).sendall(data)

        socketserver.ThreadingTCPServer.request_queue_size = 128
        self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)


class Mock(Serving):
    """`answer(request, body)` gives a status, a body as JSON or bytes, and perhaps headers."""

    def __init__(self, answer, certificate=None):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, body, *headers = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    for header in [("Content-Type", "application/json"), ("Content-Length", len(body)), *headers]:
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        socketserver.TCPServer.request_queue_size = 128
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)


@contextlib.contextmanager
def admission(plane, resource, review, mutating=False, group="", operation="CREATE"):
    """While it lasts, the API server asks `review(object)` about each new one, which gives the response's fields."""
    def answer(_, body):
        request = json.loads(body)["request"]
        return 200, {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
                     "response": {"uid": request["uid"], "allowed": True, **(review(request["object"]) or {})}}

    certificate = plane.make_certificate("admission")
    with Mock(answer, certificate) as server:
        stored = plane.create({
            "apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "test"},
            "kind": "MutatingWebhookConfiguration" if mutating else "ValidatingWebhookConfiguration",
            "webhooks": [{"name": "test.kubestow.dev", "sideEffects": "None", "admissionReviewVersions": ["v1"],
                          "failurePolicy": "Ignore",
                          "clientConfig": {"url": f"https://127.0.0.1:{server.port}/",
                                           "caBundle": base64.b64encode(certificate[0].read_bytes()).decode()},
                          "rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [resource],
                                     "operations": [operation]}]}]})
        try:
            threading.Event().wait(0.5)  # for the API server to take it up
            yield
        finally:
            plane.delete(stored)
