#include "tests/simt/machine.hpp"

#include <cstdlib>

#include "tests/simt/api/calls.hpp"

namespace advgpu::simulated {
namespace {

/// It is never destroyed, since a static object's destructor may still call CUDA.
std::string& planted_fault() {
  static auto* const name = [] {
    const char* inherited = std::getenv("ADVGPU_SIMT_FAULT");  // NOLINT(concurrency-mt-unsafe)
    return new std::string(inherited != nullptr ? inherited : "");
  }();
  return *name;
}

}  // namespace

PlantedFault::PlantedFault(const std::string& name) { planted_fault() = name; }

PlantedFault::~PlantedFault() {
  planted_fault().clear();
  card_is_lost() = false;
}

bool has_fault(std::string_view name) { return planted_fault() == name; }

long& calls_before_fault() {
  thread_local long calls = -1;
  return calls;
}

MachineCounts& counts() {
  static MachineCounts instance;
  return instance;
}

}  // namespace advgpu::simulated
