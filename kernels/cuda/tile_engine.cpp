#include <bit>

#include "kernels/buffer.hpp"
#include "kernels/cuda/tile_jobs.hpp"

namespace advgpu::kernels::cuda {
namespace {

class CudaTileEngine final : public TileEngine {
 public:
  CudaTileEngine(Backend& backend, const Queue& queue, const TileRound& round)
      : backend_(backend),
        queue_(queue),
        round_(round),
        key_bits_(static_cast<int>(
            std::bit_width(round.steps * (std::uint64_t{round.shape.nodes} + 1) - 1))),
        unsorted_(backend, 2 * round.slots()),
        sorted_(backend, 2 * round.slots()),
        sort_scratch_(backend, backend.sort_scratch_bytes(round.slots(), key_bits_)),
        is_alone_(backend, round.slots()),
        runs_(backend, round.slots() / 2),
        run_counts_(backend, round.steps),
        gradients_(backend, round.shape.offset(round.step_tiles * kTileRows)),
        chunk_sums_(backend, 2 * round.shape.offset(round.step_slots() / kChunkPlaces)),
        plan_{round.step_tiles, sorted_.data(), sorted_.data() + round.slots(),
              is_alone_.data(), runs_.data(),   run_counts_.data()} {}

  void plan(const Node* tiles) override {
    const runtime::DeviceScope scope(queue_.device);
    const NamedPhase phase(backend_, "plan tiles");
    tiles_ = tiles;
    std::uint32_t* const keys = unsorted_.data();
    std::uint32_t* const slots = keys + round_.slots();
    launch_tile_keys(tiles, round_, keys, slots, queue_.stream);
    backend_.sort(
        {keys, slots, plan_.keys, plan_.order, round_.slots(), key_bits_, sort_scratch_.data()});
    run_counts_.fill();
    launch_find_runs(plan_, round_, queue_.stream);
  }

  void run(TileStep step) override {
    const runtime::DeviceScope scope(queue_.device);
    const NamedPhase phase(backend_, "tile steps");
    for (step.index = 0; step.index < round_.steps; ++step.index) {
      const TileJob job{step,
                        tiles_ + step.index * round_.step_slots(),
                        plan_.of_step(step.index),
                        gradients_.data(),
                        chunk_sums_.data(),
                        queue_.policy.tile_prefetch != 0,
                        queue_.policy.update_in_l2 != 0};
      launch_tile_gradients(job, queue_);
      launch_tile_update(job, queue_);
    }
  }

 private:
  Backend& backend_;
  const Queue& queue_;
  TileRound round_;
  int key_bits_;
  const Node* tiles_ = nullptr;
  Buffer<std::uint32_t> unsorted_;
  Buffer<std::uint32_t> sorted_;
  Buffer<std::byte> sort_scratch_;
  Buffer<std::uint8_t> is_alone_;
  Buffer<NodeRun> runs_;
  Buffer<std::uint32_t> run_counts_;
  Buffer<Bf16> gradients_;
  Buffer<float> chunk_sums_;
  TilePlan plan_;
};

}  // namespace

std::unique_ptr<TileEngine> make_tile_engine(Backend& backend, const Queue& queue,
                                             const TileRound& round) {
  return std::make_unique<CudaTileEngine>(backend, queue, round);
}

}  // namespace advgpu::kernels::cuda
