#include "operate/http_server.h"

#include <absl/strings/numbers.h>
#include <httplib.h>

#include <optional>
#include <thread>

#include "model/source.h"
#include "operate/certificate.h"

namespace kubestow::operate {
namespace {

void send_answer(const HttpAnswer& answer, httplib::Response& response) {
  response.status = answer.status;
  response.set_content(answer.body, answer.content_type);
}

std::unique_ptr<httplib::Server> server_with(ServingCertificate& certificate) {
  return std::make_unique<httplib::SSLServer>([&](SSL_CTX& context) {
    SSL_CTX_set_cert_cb(
        &context,
        [](SSL* connection, void* owner) {
          return static_cast<ServingCertificate*>(owner)->present_on(connection) ? 1 : 0;
        },
        &certificate);
    return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
  });
}

void add_routes(const ServerSettings& settings, httplib::Server& server) {
  // Every request but a POST to a known path is answered before its body is read, because httplib's own size
  // limit does not cover a chunked body. The POST handlers below enforce kLargestBody themselves.
  server.set_pre_routing_handler([settings](const httplib::Request& request, httplib::Response& response) {
    using Handled = httplib::Server::HandlerResponse;
    if (request.method == "POST" && settings.posts.contains(request.path) &&
        !request.is_multipart_form_data())
      return Handled::Unhandled;
    const auto get = settings.gets.find(request.path);
    const bool is_found = get != settings.gets.end() && (request.method == "GET" || request.method == "HEAD");
    send_answer(is_found ? get->second() : HttpAnswer{404, "not found\n"}, response);
    return Handled::Handled;
  });
  for (const auto& [path, post] : settings.posts) {
    server.Post(path, [handle = post](const httplib::Request&, httplib::Response& response,
                                      const httplib::ContentReader& read) {
      std::string body;
      const bool is_whole = read([&](const char* bytes, std::size_t size) {
        return body.append(bytes, size).size() <= HttpServer::kLargestBody;
      });
      send_answer(is_whole ? handle(std::move(body))
                           : HttpAnswer{413, "the body is cut short, or larger than 8 MiB\n"},
                  response);
    });
  }
}

}  // namespace

struct HttpServer::Parts {
  std::optional<ServingCertificate> certificate;
  std::unique_ptr<httplib::Server> server;
  std::jthread thread;
};

HttpServer::HttpServer(const ServerSettings& settings) : parts_(std::make_unique<Parts>()) {
  const std::size_t colon = settings.address.rfind(':');
  int port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(settings.address.substr(colon + 1), &port) ||
      port < 0 || port > 65535)
    throw InputError("cannot listen on \"" + settings.address + "\": expected HOST:PORT or :PORT");
  std::string host = settings.address.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });

  parts_->server =
      settings.certificate_file.empty()
          ? std::make_unique<httplib::Server>()
          : server_with(parts_->certificate.emplace(settings.certificate_file, settings.key_file));
  httplib::Server& server = *parts_->server;
  add_routes(settings, server);
  // Keep-alive is off: an open connection holds a thread, and the API server opens one for each pod of a
  // burst.
  server.set_keep_alive_max_count(1).set_tcp_nodelay(true);
  int listener = -1;
  server.set_socket_options([&listener](int socket) {
    const int yes = 1;
    const int no = 0;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    listener = socket;
  });
  const bool is_bound = host.empty() ? server.bind_to_port("::", port) || server.bind_to_port("0.0.0.0", port)
                                     : server.bind_to_port(host, port);
  if (!is_bound)
    throw InputError("cannot listen on " + settings.address + ": it is in use, or not this machine's");
  listen(listener, SOMAXCONN);  // This raises httplib's backlog of five.
  parts_->thread = std::jthread([&server] { server.listen_after_bind(); });
  // stop() has no effect on a server that is not running yet.
  while (!server.is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() { parts_->server->stop(); }

}  // namespace kubestow::operate
