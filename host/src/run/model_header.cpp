#include "host/src/run/model_header.hpp"

#include <nlohmann/json.hpp>

#include "advgpu/errors.hpp"
#include "host/src/run/version_one.hpp"

namespace advgpu {
namespace {

using HeaderJson = nlohmann::ordered_json;

Fact fact_of(const HeaderJson& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number()) return value.get<float>();
  if (value.is_string()) return value.get<std::string>();
  return value.get<std::vector<std::string>>();
}

/// Until version 3, an autoencoder with features neither scaled nor kept them.
void migrate_feature_options(HeaderJson& header) {
  if (!header.contains("options") || !header["options"].contains("unit_features")) return;
  HeaderJson& options = header["options"];
  options["scale_features"] = false;
  if (options.at("preset") != "paper") options["keep_features"] = false;
}

}  // namespace

std::string header_json(const ModelHeader& header) {
  HeaderJson json{
      {"kind", header.kind}, {"finished", header.finished}, {"facts", HeaderJson::object()}};
  for (const auto& fact : header.facts) {
    std::visit([&](const auto& value) { json["facts"][fact.first] = value; }, fact.second);
  }
  if (header.options.empty()) return json.dump();
  json["options"] = HeaderJson::parse(header.options);
  json["given"] = header.given;
  json["inputs"] = header.inputs;
  HeaderJson& history = json["history"] = HeaderJson::array();
  const auto& [names, values] = header.history;
  for (std::size_t i = 0; i < values.size(); ++i) {
    history[i / names.size()][names[i % names.size()]] = values[i];
  }
  return json.dump();
}

ModelHeader parse_header(std::string_view text, std::uint64_t version) try {
  HeaderJson json = HeaderJson::parse(text);
  if (version == 1) json = migrate_header(json);
  if (version <= 2) migrate_feature_options(json);
  ModelHeader header{.kind = json.at("kind"), .finished = json.at("finished")};
  for (const auto& fact : json.at("facts").items())
    header.facts[fact.key()] = fact_of(fact.value());
  if (!json.contains("options")) return header;
  header.options = json.at("options").dump();
  json.at("given").get_to(header.given);
  json.at("inputs").get_to(header.inputs);
  auto& [names, values] = header.history;
  for (const HeaderJson& epoch : json.at("history")) {
    if (values.empty()) {
      for (const auto& figure : epoch.items()) names.push_back(figure.key());
    }
    for (const std::string& name : names) values.push_back(epoch.at(name));
  }
  return header;
} catch (const nlohmann::json::exception& error) {
  throw InputError(std::string("its header is not valid: ") + error.what());
}

}  // namespace advgpu
