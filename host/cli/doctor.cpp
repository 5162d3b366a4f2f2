// Reports the device, driver and build, and holds each family of kernels to one CPU thread's.
#include <cstdio>
#include <memory>

#include "advgpu/errors.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "progress_bar.hpp"

namespace advgpu::cli {
namespace {

struct DoctorFlags {
  ContextOptions context;
  bool json = false;
};

Json describe_machine(const CudaInfo& cuda) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  return {{"version", ADVGPU_VERSION},
          {"cuda_build", text_or_null(cuda.build)},
          {"cuda_driver", text_or_null(cuda.driver)},
          {"gpus", cuda.devices},
          {"gpu_problem", text_or_null(cuda.problem)}};
}

void run_doctor(const DoctorFlags& flags) {
  // Each line is flushed, so that a check that hangs or crashes leaves the earlier ones to read.
  const auto say = [&](const std::string& line) {
    if (flags.json) return;
    fmt::print("{}\n", line);
    std::fflush(stdout);
  };
  const CudaInfo cuda = cuda_info(flags.context.device_index);
  say(fmt::format("advgpu {}, {}", ADVGPU_VERSION,
                  cuda.build.empty() ? "a CPU-only build" : "built with CUDA " + cuda.build));
  say("Driver: " + (cuda.driver.empty() ? "none" : "supports CUDA " + cuda.driver));
  if (!cuda.problem.empty()) say("No GPU: " + cuda.problem);

  Context context(flags.context);
  Json report = describe_machine(cuda);
  if (cuda.problem.empty() && !context.fallback().empty())
    report["gpu_problem"] = context.fallback();
  report["device"] = context.name();
  say("Checking " + context.name() + " against one CPU thread:");
  Json problems = Json::object();
  for (std::size_t family = 0; family < kKernelFamilyNames.size(); ++family) {
    const std::string name(kKernelFamilyNames[family]);
    const Stopwatch watch;
    const std::string problem = context.check(static_cast<KernelFamily>(family));
    report["checks"][name] = problem.empty();
    report["seconds"][name] = watch.seconds();
    if (!problem.empty()) problems[name] = problem;
    say(fmt::format("  {:<16}{}", name,
                    problem.empty() ? fmt::format("ok, in {:.0f} ms", 1000 * watch.seconds())
                                    : "FAILED: " + problem));
  }
  report["problems"] = problems;
  report["ok"] = problems.empty();
  if (flags.json) print_json(report);
  if (!problems.empty()) throw Error(context.name() + " does not give the expected results");
}

}  // namespace

void add_doctor_command(CLI::App& app) {
  const auto flags = std::make_shared<DoctorFlags>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Show the device and build, and check the kernels");
  add_device_flags(command, flags->context);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_doctor(*flags); });
}

}  // namespace advgpu::cli
