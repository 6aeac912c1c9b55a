#include "manifest/loader.h"

#include "manifest/files.h"
#include "manifest/json_reader.h"
#include "manifest/snapshot_builder.h"
#include "manifest/yaml_reader.h"

namespace kubestow::manifest {

Loader::Loader(std::string default_namespace, Purpose purpose)
    : Loader(std::move(default_namespace), purpose, WorkloadKinds()) {}

Loader::Loader(std::string default_namespace, Purpose purpose, const WorkloadKinds& kinds)
    : default_namespace_(std::move(default_namespace)),
      purpose_(purpose),
      builder_(std::make_unique<SnapshotBuilder>(default_namespace_, purpose, kinds)) {}

Loader::~Loader() = default;

const WorkloadKinds& Loader::kinds() const { return builder_->kinds(); }

void Loader::load_path(const std::string& path) {
  builder_->begin_input();
  for (const std::string& name : manifest_files(path)) {
    try {
      load_file(name);
    } catch (const std::bad_alloc&) {
      throw InputError(source_name(name) + ": not enough memory to read it");
    }
  }
}

void Loader::load_file(const std::string& name) {
  InputFile input(name);
  std::string_view start = input.next();
  if (keeps_texts_ || may_be_json(start)) return parse_text(input.rest_after(start), source_name(name));
  load_documents(source_name(name), [&](const auto& file, const DocumentSink& sink) {
    read_yaml_pieces([&] { return start.empty() ? input.next() : std::exchange(start, {}); }, file, sink);
  });
}

void Loader::load_text(std::string text, const std::string& file_name) {
  builder_->begin_input();
  parse_text(std::move(text), file_name);
}

void Loader::load_texts(const NamedTexts& files) {
  builder_->begin_input();
  for (const auto& [name, text] : files) parse_text(text, name);
}

void Loader::parse_text(std::string text, const std::string& file_name) {
  if (keeps_texts_) {
    texts_[file_name] = text;
    std::erase(file_names_, file_name);
    file_names_.push_back(file_name);
  }
  load_documents(file_name, [&](const auto& file, const DocumentSink& sink) {
    if (!read_json(text, file, sink)) read_yaml(text, file, sink);
  });
}

void Loader::load_documents(const std::string& file_name, const Reading& read) {
  bool has_content = false;
  read(std::make_shared<const std::string>(file_name), [&](Value document) {
    has_content = has_content || document;
    builder_->add_document(document);
  });
  // A failed export leaves an empty file, and a plan with nothing to place would look like a success.
  if (!has_content) builder_->warnings().add({}, file_name + " holds no objects");
}

Snapshot Loader::finish() {
  return std::exchange(builder_,
                       std::make_unique<SnapshotBuilder>(default_namespace_, purpose_, builder_->kinds()))
      ->finish();
}

Snapshot Loader::read_alone(std::string text, const std::string& file_name) const {
  Loader alone(default_namespace_, purpose_, kinds());
  alone.load_text(std::move(text), file_name);
  return alone.finish();
}

}  // namespace kubestow::manifest
