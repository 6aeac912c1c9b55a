// The least that reading a file can cost: one pass of its parser, with kubestow's allocator. Prints the
// seconds.
#include <simdjson.h>
#include <yaml.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace {

bool parse_json(const std::string& path) {
  simdjson::dom::parser parser;
  return parser.load(path).error() == simdjson::SUCCESS;
}

bool parse_yaml(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return false;
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_file(&parser, file);
  bool has_ended = false;
  for (yaml_event_t event; !has_ended && yaml_parser_parse(&parser, &event) != 0; yaml_event_delete(&event))
    has_ended = event.type == YAML_STREAM_END_EVENT;
  yaml_parser_delete(&parser);
  std::fclose(file);
  return has_ended;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string path = argv[1];
  const auto start = std::chrono::steady_clock::now();
  if (!(path.ends_with(".json") ? parse_json(path) : parse_yaml(path))) return 1;
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
