#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <memory>
#include <new>
#include <sstream>
#include <system_error>

#include "advgpu/errors.hpp"
#include "commands.hpp"
#include "file_clashes.hpp"
#include "launch.hpp"
#include "spelling.hpp"
#include "standard_streams.hpp"
#include "wrapped_help.hpp"

namespace advgpu::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kOtherFault = 1;

int run(int argc, char** argv, Workers* workers) {
  CLI::App app{"Turns a graph into node embeddings, by adversarial training.", "advgpu"};
  app.formatter(std::make_shared<WrappedHelp>());
  app.set_version_flag("--version", ADVGPU_VERSION);
  app.require_subcommand(1);
  add_train_command(app, workers);
  add_predict_command(app);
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
  app.parse_complete_callback([&app] { refuse_file_clashes(app); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream text;
    const bool asked_for = app.exit(error, text, text) == 0;
    if (workers != nullptr && !asked_for)
      throw OptionError(error.what());  // The others must hear of it.
    if (workers == nullptr || workers->index() == 0)
      std::fputs(text.str().c_str(), asked_for ? stdout : stderr);
    if (!asked_for) return kBadInput;
  }
  finish_stdout();
  return 0;
}

}  // namespace
}  // namespace advgpu::cli

int main(int argc, char** argv) {
  using namespace advgpu::cli;
  std::unique_ptr<advgpu::Workers> workers;
  const auto fail = [&](const char* cause, int exit_code) noexcept {
    if (workers && workers->is_stranded()) {
      silence_log(false);
      std::fprintf(stderr, "advgpu: worker %d: %s\n", workers->index(), cause);
      workers->abort(exit_code);
    }
    std::fprintf(stderr, "advgpu: %s\n", cause);
    return exit_code;
  };
  try {
    secure_standard_streams();
    workers = join_workers({argv, argv + argc});
    if (!workers) return run(argc, argv, nullptr);
    workers->together([&] { run(argc, argv, workers.get()); });
    return 0;
  } catch (const advgpu::InputError& error) {
    return fail(error.message(as_flag).c_str(), kBadInput);
  } catch (const advgpu::Error& error) {
    return fail(error.message(as_flag).c_str(), kOtherFault);
  } catch (const std::bad_alloc&) {
    return fail("out of host memory", kOtherFault);
  } catch (const std::system_error& error) {
    // fmt throws this if it cannot print, and does not name the stream.
    const bool printing = std::ferror(stdout) != 0;
    return fail(printing ? stdout_fault(error.code().value()).what() : error.what(), kOtherFault);
  } catch (const std::exception& error) {
    return fail(error.what(), kOtherFault);
  }
}
