#include "kube/kubeconfig.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "manifest/files.h"
#include "manifest/object_json.h"
#include "manifest/yaml_reader.h"

namespace kubestow::kube {
namespace {

// The fields of one cluster, user or context in a kubeconfig. Unlike the accessors of Value, these accessors
// never quote a value in an error, since the value may be a secret.
class Stanza {
 public:
  explicit Stanza(manifest::Value fields) : fields_(fields) {
    if (fields && fields.type() != manifest::ValueType::map) fields.fail("expected a map");
  }

  [[nodiscard]] manifest::Value operator[](std::string_view key) const { return fields_[key]; }
  [[nodiscard]] Stanza below(std::string_view key) const { return Stanza(fields_[key]); }
  [[nodiscard]] std::string text(std::string_view key) const { return text_of(fields_[key]); }
  [[nodiscard]] std::vector<manifest::Value> list(std::string_view key) const {
    if (fields_[key] && fields_[key].type() != manifest::ValueType::list)
      fields_[key].fail("expected a list");
    return fields_[key].map_items([](manifest::Value item) { return item; });
  }
  // Resolves a path against the folder of the kubeconfig file that states it. An absent path stays empty.
  [[nodiscard]] std::string path(std::string_view key) const {
    const std::string written = text(key);
    if (written.empty()) return "";
    return std::filesystem::absolute(*fields_.source().file).parent_path() / written;
  }
  // Returns the decoded value of KEY-data, or else the content of the file that KEY names, or else nothing.
  [[nodiscard]] std::string pem(const std::string& key) const {
    std::string decoded;
    if (!absl::Base64Unescape(text(key + "-data"), &decoded)) fields_[key + "-data"].fail("not base64");
    if (text(key).empty()) return decoded;
    if (!decoded.empty()) fields_[key].fail("cannot be given together with " + key + "-data");
    return content_of(key);
  }
  [[nodiscard]] std::string content_of(std::string_view key) const {
    if (text(key).find('\n') != std::string::npos) fields_[key].fail("expected the path of a file");
    try {
      return manifest::read_file(path(key));
    } catch (const InputError& error) {
      // The path is cut from the message, since a private key may have been pasted in its place.
      const std::string cause = error.what();
      fields_[key].fail("cannot read the file" + cause.substr(cause.rfind(": ")));
    }
  }

  static std::string text_of(manifest::Value value) {
    if (value && value.type() != manifest::ValueType::text) value.fail("expected text; write it in quotes");
    return value.string();
  }

 private:
  manifest::Value fields_;
};

// The files of a kubeconfig, merged as in kubectl: the first file to give a name or a setting wins.
class MergedConfig {
 public:
  void add(const std::string& file) {
    texts_.emplace_back(std::make_shared<const std::string>(file), manifest::read_file(file));
  }
  [[nodiscard]] bool empty() const { return texts_.empty(); }

  [[nodiscard]] std::string current_context() const {
    std::string name;
    visit([&](const Stanza& config) { name = name.empty() ? config.text("current-context") : name; });
    return name;
  }

  // Calls `use` on the first entry with this name, and throws InputError if there is none. `kind` is
  // "context", "cluster" or "user".
  void read(const std::string& kind, const std::string& name,
            const std::function<void(const Stanza&)>& use) const {
    bool found = false;
    visit([&](const Stanza& config) {
      for (const manifest::Value entry : config.list(kind + "s")) {
        if (Stanza(entry).text("name") == name && !std::exchange(found, true)) use(Stanza(entry).below(kind));
      }
    });
    if (!found) throw InputError(fmt::format("the kubeconfig has no {} named \"{}\"", kind, name));
  }

 private:
  void visit(const std::function<void(const Stanza&)>& use) const {
    for (const auto& [file, text] : texts_) {
      bool is_first = true;
      manifest::read_yaml(text, file, [&](manifest::Value document) {
        if (!document) return;
        if (!std::exchange(is_first, false))
          document.fail("a kubeconfig is one document; list several files in KUBECONFIG");
        use(Stanza(document));
      });
    }
  }

  std::vector<std::pair<std::shared_ptr<const std::string>, std::string>> texts_;
};

// Fills in the server and route of `access`. Returns the `spec.cluster` of an ExecCredential, for a plugin
// that sets provideClusterInfo.
Json read_cluster_stanza(const Stanza& cluster, ClusterAccess& access) {
  Route& route = access.route;
  route = {.authority = cluster.pem("certificate-authority"),
           .server_name = cluster.text("tls-server-name"),
           .insecure = cluster["insecure-skip-tls-verify"].boolean(),
           .proxy = cluster.text("proxy-url"),
           .compressed = !cluster["disable-compression"].boolean()};
  if (route.insecure && !route.authority.empty())
    cluster["insecure-skip-tls-verify"].fail("cannot be set together with a certificate authority");
  std::string server = cluster.text("server");
  if (server.find("://") == std::string::npos) server.insert(0, "https://");
  access.server = std::string(absl::StripSuffix(printable_url(server), "/"));
  if (access.server.empty()) cluster["server"].fail("expected a URL such as https://host:6443");
  Json told = {{"server", access.server}};
  for (const char* key :
       {"tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"}) {
    if (cluster[key]) told[key] = manifest::as_json(cluster[key]);
  }
  if (!route.authority.empty()) told["certificate-authority-data"] = absl::Base64Escape(route.authority);
  for (const manifest::Value extension : cluster.list("extensions")) {
    if (Stanza(extension).text("name") == "client.authentication.k8s.io/exec")
      told["config"] = manifest::as_json(extension["extension"]);
  }
  return told;
}

CredentialPlugin read_plugin(const Stanza& exec, const Json& cluster) {
  CredentialPlugin plugin{.api_version = exec.text("apiVersion"), .install_hint = exec.text("installHint")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1")
    exec["apiVersion"].fail_expecting("client.authentication.k8s.io/v1 or v1beta1");
  Program& program = plugin.program;
  const std::string command = exec["command"].required_string();
  program.arguments = {command.find('/') == std::string::npos ? command : exec.path("command")};
  for (const manifest::Value argument : exec.list("args"))
    program.arguments.push_back(Stanza::text_of(argument));
  for (const manifest::Value variable : exec.list("env"))
    program.added_environment[Stanza(variable).text("name")] = Stanza(variable).text("value");
  const std::string mode = exec.text("interactiveMode");
  program.reads_terminal = mode != "Never" && isatty(STDIN_FILENO) != 0;
  if (mode == "Always" && !program.reads_terminal)
    exec["interactiveMode"].fail("standard input is not a terminal");
  Json spec = {{"interactive", program.reads_terminal}};
  if (exec["provideClusterInfo"].boolean()) spec["cluster"] = cluster;
  program.added_environment["KUBERNETES_EXEC_INFO"] =
      manifest::json_text({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  return plugin;
}

std::vector<std::string> read_impersonation(const Stanza& user) {
  std::vector<std::string> headers;
  if (!user.text("as").empty()) headers.push_back("Impersonate-User: " + user.text("as"));
  if (!user.text("as-uid").empty()) headers.push_back("Impersonate-Uid: " + user.text("as-uid"));
  for (const std::string& group : user["as-groups"].strings())
    headers.push_back("Impersonate-Group: " + group);
  for (const manifest::Value extra : user["as-user-extra"].fields()) {
    for (const std::string& value : extra.strings())
      headers.push_back(
          fmt::format("Impersonate-Extra-{}: {}", url_escaped(std::string(extra.key())), value));
  }
  return headers;
}

void read_user_stanza(const Stanza& user, const Json& cluster, ClusterAccess& access) {
  access.impersonation = read_impersonation(user);
  if (!access.server.starts_with("https:")) return;  // kubectl sends no credentials in the clear either.
  if (user["auth-provider"])
    user["auth-provider"].fail("not supported; use the provider's exec plugin, such as kubelogin");
  access.route.certificate = user.pem("client-certificate");
  access.route.key = user.pem("client-key");
  if (access.route.certificate.empty() != access.route.key.empty())
    user["client-key"].fail("a client certificate and its key must be given together");
  access.certificate_file = user.path("client-certificate");
  access.key_file = user.path("client-key");
  access.token_file = user.path("tokenFile");
  if (!user.text("token").empty()) {
    access.authorization = "Bearer " + user.text("token");
  } else if (!access.token_file.empty()) {
    // Reading the file here reports an unreadable one early, with its line in the kubeconfig.
    static_cast<void>(user.content_of("tokenFile"));
  } else if (!user.text("username").empty()) {
    access.authorization = "Basic " + absl::Base64Escape(user.text("username") + ":" + user.text("password"));
  }
  if (user["exec"] && access.authorization.empty() && access.token_file.empty() && access.route.key.empty())
    access.plugin = read_plugin(user.below("exec"), cluster);
}

}  // namespace

ClusterAccess find_own_cluster() {
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  if (host.empty()) throw InputError("this is not a pod, so there is no service account to use");
  std::string folder = environment("KUBESTOW_SERVICE_ACCOUNT");
  if (folder.empty()) folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  return {
      .server = fmt::format("https://{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]",
                            environment("KUBERNETES_SERVICE_PORT")),
      .ns = std::string(absl::StripAsciiWhitespace(manifest::read_file(folder + "/namespace"))),
      .route = {.authority = manifest::read_file(folder + "/ca.crt")},
      .token_file = folder + "/token"};
}

ClusterAccess find_cluster(const std::string& file, const std::string& context) {
  MergedConfig config;
  std::string listed = environment("KUBECONFIG");
  if (listed.empty()) listed = environment("HOME") + "/.kube/config";
  if (file.empty()) {
    for (const absl::string_view each : absl::StrSplit(listed, ':', absl::SkipEmpty())) {
      if (std::error_code unreadable; std::filesystem::exists(std::string(each), unreadable))
        config.add(std::string(each));
    }
  } else {
    config.add(file);
  }
  const std::string name = context.empty() ? config.current_context() : context;
  if (name.empty()) {
    if (!environment("KUBERNETES_SERVICE_HOST").empty() && file.empty()) return find_own_cluster();
    throw InputError(config.empty() ? "there is no kubeconfig at " + listed +
                                          "; give one with --kubeconfig, or files with -f"
                                    : "the kubeconfig has no current-context; name one with --context");
  }
  ClusterAccess access;
  std::string cluster_name;
  std::string user_name;
  config.read("context", name, [&](const Stanza& stanza) {
    cluster_name = stanza.text("cluster");
    user_name = stanza.text("user");
    access.ns = stanza.text("namespace");
  });
  Json cluster;
  config.read("cluster", cluster_name,
              [&](const Stanza& stanza) { cluster = read_cluster_stanza(stanza, access); });
  if (!user_name.empty())
    config.read("user", user_name, [&](const Stanza& stanza) { read_user_stanza(stanza, cluster, access); });
  return access;
}

}  // namespace kubestow::kube
