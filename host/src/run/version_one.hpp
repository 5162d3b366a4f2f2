// The migration from version 1 of the model file, whose container was the same as today's.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace advgpu {

/// Throws nlohmann's exception if a key is missing or has the wrong type.
nlohmann::ordered_json migrate_header(const nlohmann::ordered_json& old);

std::string migrate_array_name(std::string name);

}  // namespace advgpu
