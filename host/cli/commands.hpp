// Each function adds one subcommand, whose callback does the work and throws on a fault.
#pragma once

#include <CLI/CLI.hpp>

#include "advgpu/workers.hpp"

namespace advgpu::cli {

void add_doctor_command(CLI::App& app);
void add_embed_command(CLI::App& app);
void add_eval_command(CLI::App& app);
void add_explain_command(CLI::App& app);
void add_generate_command(CLI::App& app);
void add_info_command(CLI::App& app);
void add_neighbors_command(CLI::App& app);
void add_predict_command(CLI::App& app);
void add_report_command(CLI::App& app);
void add_score_command(CLI::App& app);
void add_split_command(CLI::App& app);
/// `workers` is set in a sharded run.
void add_train_command(CLI::App& app, Workers* workers);
void add_walk_command(CLI::App& app);

}  // namespace advgpu::cli
