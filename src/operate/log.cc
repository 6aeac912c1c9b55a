#include "operate/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace kubestow::operate {
namespace {

void write_log(spdlog::level::level_enum level, std::string_view message, const Json& fields) {
  static spdlog::logger logger = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)", spdlog::pattern_time_type::utc);
    return made;
  }();
  Json line = {{"message", message}};
  if (fields.is_object()) line.update(fields);
  // The line is escaped to ASCII, so that no object name can send control sequences to a terminal. The
  // pattern above supplies the opening brace.
  logger.log(level, "{}", line.dump(-1, ' ', true, Json::error_handler_t::replace).substr(1));
}

}  // namespace

void log_info(std::string_view message, const Json& fields) {
  write_log(spdlog::level::info, message, fields);
}
void log_warning(std::string_view message, const Json& fields) {
  write_log(spdlog::level::warn, message, fields);
}

}  // namespace kubestow::operate
