#include "host/src/run/version_one.hpp"

#include <nlohmann/json.hpp>

namespace advgpu {
namespace {

using OldJson = nlohmann::ordered_json;

OldJson migrate_skip_gram(const OldJson& old) {
  OldJson options = old.at("options");
  // A run had neither smoothing nor balanced weights unless its file says so.
  if (!options.value("raw", false)) options.emplace("smoothing", 0);
  options.emplace("weights", "as-given");
  options.emplace("start", "random");
  return {{"kind", old.at("kind")},
          {"finished", old.at("history").size() == options.at("epochs")},
          {"facts",
           {{"directed", old.at("directed")},
            {"step", old.at("step")},
            {"radius", old.at("radius")},
            {"aligned", old.value("aligned", false)}}},
          {"options", options},
          {"given", old.value("given", OldJson::array())},
          {"inputs",
           {{"graph", old.at("graph_fingerprint")},
            {"init", old.value("init_fingerprint", OldJson(0))}}},
          {"history", old.at("history")}};
}

OldJson migrate_autoencoder(const OldJson& old) {
  const std::string weights = old.value("edge_weights", "as-given");
  OldJson header{{"kind", old.at("kind")},
                 {"finished", old.value("finished", true)},
                 {"facts",
                  {{"unit_features", old.at("unit_features")},
                   {"edge_weights", weights},
                   {"layers", OldJson::array()}}}};
  if (!old.contains("inputs")) return header;
  const OldJson& inputs = old.at("inputs");
  header["facts"]["best_epoch"] = old.at("epoch");
  header["options"] = old.at("options");
  header["options"]["weights"] = weights;
  header["given"] = OldJson::array();
  header["inputs"] = {{"graph", inputs.at("graph")},
                      {"features", inputs.at("set of features")},
                      {"validation", inputs.at("validation set")}};
  header["history"] = OldJson::array();
  for (const OldJson& epoch : old.at("history")) {
    header["history"].push_back({{"reconstruction", epoch.at(0)},
                                 {"walks", epoch.at(1)},
                                 {"divergence", epoch.at(2)},
                                 {"validation_auc", epoch.at(3)}});
  }
  return header;
}

}  // namespace

OldJson migrate_header(const OldJson& old) {
  return old.at("kind") == "autoencoder" ? migrate_autoencoder(old) : migrate_skip_gram(old);
}

std::string migrate_array_name(std::string name) {
  constexpr std::string_view kOld = "means";
  const std::size_t place = name.find(kOld);
  return place == name.npos ? name : name.replace(place, kOld.size(), "first_moments");
}

}  // namespace advgpu
