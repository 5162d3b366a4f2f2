#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <new>

#include "advgpu/errors.hpp"
#include "commands.hpp"

namespace advgpu::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kOtherFault = 1;

int run(int argc, char** argv) {
  CLI::App app{"Turns a graph into node embeddings, by adversarial training.", "advgpu"};
  app.set_version_flag("--version", ADVGPU_VERSION);
  app.require_subcommand(1);
  add_train_command(app);
  add_embed_command(app);
  add_info_command(app);
  add_walk_command(app);
  add_split_command(app);
  add_eval_command(app);
  add_neighbors_command(app);
  add_score_command(app);
  add_explain_command(app);
  add_report_command(app);
  add_generate_command(app);
  add_doctor_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  return 0;
}

int fail(const char* cause, int exit_code) noexcept {
  std::fprintf(stderr, "advgpu: %s\n", cause);
  return exit_code;
}

}  // namespace
}  // namespace advgpu::cli

int main(int argc, char** argv) {
  using namespace advgpu::cli;
  try {
    return run(argc, argv);
  } catch (const advgpu::InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("out of host memory", kOtherFault);
  } catch (const std::exception& error) {
    return fail(error.what(), kOtherFault);
  }
}
