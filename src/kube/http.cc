#include "kube/http.h"

#include <absl/algorithm/container.h>
#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <exception>

#include "kube/proxy.h"
#include "kube/subprocess.h"

namespace kubestow::kube {
namespace {

constexpr std::size_t kLargestResponse = std::size_t{1} << 30;

template <typename T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* owned) { Free(owned); })>;

// An owning wrapper for libcurl's URL parser. A part that is missing reads as an empty string.
class Url {
 public:
  explicit Url(const std::string& text) : url_(curl_url()) { set(CURLUPART_URL, text.c_str()); }
  Url(const Url&) = delete;
  Url& operator=(const Url&) = delete;
  ~Url() { curl_url_cleanup(url_); }

  void set(CURLUPart part, const char* text) { curl_url_set(url_, part, text, 0); }
  [[nodiscard]] std::string get(CURLUPart part) const {
    char* text = nullptr;
    curl_url_get(url_, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    const Owned<char, curl_free> owned(text);
    return text != nullptr ? text : "";
  }

 private:
  CURLU* url_;
};

// Whether the failure may be transient, so that a retry is worthwhile.
bool may_pass(CURLcode code) {
  static constexpr std::array kLasting = {CURLE_UNSUPPORTED_PROTOCOL,     CURLE_URL_MALFORMAT,
                                          CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CERTPROBLEM,
                                          CURLE_SSL_CACERT_BADFILE,       CURLE_WRITE_ERROR};
  return !absl::c_linear_search(kLasting, code);
}

// The file of the CAs that the host trusts. libcurl knows only the place that its own distribution uses, and
// the portable archive takes it to others.
std::string find_system_authorities() {
  static constexpr std::array kBundles = {
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch and Alpine
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL and Amazon Linux
      "/etc/pki/tls/certs/ca-bundle.crt",                   // their older releases
      "/etc/ssl/ca-bundle.pem",                             // SUSE
      "/etc/ssl/cert.pem"};
  if (std::string named = environment("SSL_CERT_FILE"); !named.empty()) return named;
  const auto* found = absl::c_find_if(kBundles, [](const char* path) { return ::access(path, R_OK) == 0; });
  return found != kBundles.end() ? *found : kBundles.front();
}

}  // namespace

// A pair of libcurl handles that runs one request at a time, and keeps its sockets open between requests.
class HttpClient::Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  HttpResponse send(const HttpRequest& request, const std::stop_token& stop) {
    request_ = &request;
    curl_easy_reset(easy_);
    Owned<curl_slist, curl_slist_free_all> headers;
    for (const std::string& header : request.headers) {
      if (header.find_first_of("\r\n") != std::string::npos)
        return {.failure = "the " + header.substr(0, header.find(':')) + " header would hold a line break"};
      headers.reset(curl_slist_append(headers.release(), header.c_str()));
    }
    set(CURLOPT_HTTPHEADER, headers.get());
    Url url(request.url);
    set_route(request.route, url);
    Owned<curl_slist, curl_slist_free_all> detour;
    // libcurl verifies the certificate against the URL's host. The expected name therefore goes in the URL,
    // and CONNECT_TO directs the connection to the real host.
    if (!request.route.server_name.empty()) {
      detour.reset(curl_slist_append(nullptr, fmt::format("::{}:", url.get(CURLUPART_HOST)).c_str()));
      set(CURLOPT_CONNECT_TO, detour.get());
      url.set(CURLUPART_HOST, request.route.server_name.c_str());
    }
    set(CURLOPT_URL, url.get(CURLUPART_URL).c_str());
    set_transfer(request);
    const CURLcode code = perform(stop);
    HttpResponse response{.body = std::exchange(body_, {})};
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    // libcurl quotes a proxy's URL in full if it cannot use it.
    const bool may_quote_password =
        proxy_has_password_ && (code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_COULDNT_CONNECT);
    if (code != CURLE_OK)
      return {.failure = error_[0] != 0 && !may_quote_password ? error_.data() : curl_easy_strerror(code),
              .failure_is_transient = may_pass(code)};
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &seconds);
    response.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 60));
    response.status = status();
    return response;
  }

 private:
  template <typename T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_, option, value);
  }

  void set_pem(CURLoption option, const std::string& pem) {
    curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_route(const Route& route, const Url& url) {
    static const std::string system_authorities = find_system_authorities();
    set(CURLOPT_CAINFO, system_authorities.c_str());
    set(CURLOPT_PROXY_CAINFO, system_authorities.c_str());
    if (!route.authority.empty()) {
      set(CURLOPT_CAINFO, nullptr);
      set(CURLOPT_CAPATH, nullptr);
    }
    set_pem(CURLOPT_CAINFO_BLOB, route.authority);
    set_pem(CURLOPT_SSLCERT_BLOB, route.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, route.key);
    set(CURLOPT_SSL_VERIFYPEER, route.insecure ? 0L : 1L);
    set(CURLOPT_SSL_VERIFYHOST, route.insecure ? 0L : 2L);
    if (route.compressed) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    const std::string proxy = !route.proxy.empty() || route.direct
                                  ? route.proxy
                                  : proxy_from_environment(url.get(CURLUPART_SCHEME), url.get(CURLUPART_HOST),
                                                           url.get(CURLUPART_PORT));
    proxy_has_password_ = proxy.find('@') != std::string::npos;
    // With both options set, libcurl reads none of the environment's variables.
    set(CURLOPT_PROXY, proxy_for_curl(proxy).c_str());
    set(CURLOPT_NOPROXY, "");
  }

  void set_transfer(const HttpRequest& request) {
    error_[0] = 0;
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_USERAGENT, "kubestow/" KUBESTOW_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_TIMEOUT_MS, std::max<long>(request.timeout.count(), 1));
    set(CURLOPT_WRITEFUNCTION, &Connection::receive);
    set(CURLOPT_WRITEDATA, this);
    if (request.method != "GET") {
      set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
      set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
      set(CURLOPT_POSTFIELDS, request.body.c_str());
    }
    if (!request.signing_scope.empty()) {
      set(CURLOPT_AWS_SIGV4, request.signing_scope.c_str());
      set(CURLOPT_USERNAME, request.signing_key_id.c_str());
      set(CURLOPT_PASSWORD, request.signing_secret.c_str());
    }
  }

  // Runs the transfer through libcurl's multi interface, which alone can be woken at once by a stop request.
  CURLcode perform(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_); });
    curl_multi_add_handle(multi_, easy_);
    for (int running = 1;
         !stop.stop_requested() && curl_multi_perform(multi_, &running) == CURLM_OK && running > 0;)
      curl_multi_poll(multi_, nullptr, 0, 10'000, nullptr);
    int left = 0;
    const CURLMsg* end = curl_multi_info_read(multi_, &left);
    const CURLcode code = end != nullptr ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi_, easy_);
    return code;
  }

  [[nodiscard]] int status() const {
    long code = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
    auto& self = *static_cast<Connection*>(context);
    try {
      if (self.request_->on_body && self.status() == 200) {
        self.request_->on_body({bytes, size});
      } else if (self.body_.append(bytes, size).size() > kLargestResponse) {
        throw RemoteError("a response is larger than 1 GiB");
      }
      return size;
    } catch (...) {  // An exception must not unwind through libcurl's C code.
      self.thrown_ = std::current_exception();
      return 0;
    }
  }

  CURL* easy_ = curl_easy_init();
  CURLM* multi_ = curl_multi_init();
  const HttpRequest* request_ = nullptr;
  std::string body_;
  std::exception_ptr thrown_;
  bool proxy_has_password_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

HttpClient::HttpClient() { curl_global_init(CURL_GLOBAL_DEFAULT); }
HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Connection>());
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  HttpResponse response = connection->send(request, stop);
  lock.lock();
  idle_.push_back(std::move(connection));
  return response;
}

std::string url_escaped(const std::string& text) {
  return Owned<char, curl_free>(curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size()))).get();
}

std::string printable_url(const std::string& url) {
  Url parts(url);
  if (!parts.get(CURLUPART_SCHEME).starts_with("http")) return "";
  parts.set(CURLUPART_USER, nullptr);
  parts.set(CURLUPART_PASSWORD, nullptr);
  return parts.get(CURLUPART_URL);
}

std::string host_of(const std::string& url) { return Url(url).get(CURLUPART_HOST); }

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

}  // namespace kubestow::kube
