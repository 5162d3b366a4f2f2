// Skip-gram on tiles: the default, and the fast path.
#include <deque>
#include <functional>
#include <optional>
#include <utility>

#include "host/src/plans/losses.hpp"
#include "host/src/plans/tile_sample.hpp"
#include "host/src/plans/tile_step.hpp"
#include "host/src/shard/shared_steps.hpp"
#include "host/src/skip_gram/trainer.hpp"

namespace advgpu {
namespace {

std::uint32_t walks_in_step(const Settings& settings, std::uint32_t nodes) {
  return std::min(kernels::ceil_div(settings.batch, TileSampler::tiles_per_walk(settings.length)),
                  nodes);
}

/// One round's tiles, and the recordings that draw them and then take their steps.
class TileRoundBuffer {
 public:
  /// `walks` is the number that fill the round's tiles. Each worker draws a share of them.
  TileRoundBuffer(ResidentGraph& graph, const Settings& settings, const TableShares& shares,
                  const kernels::TileRound& round, std::uint32_t walks,
                  const kernels::Buffer<kernels::LossSum>& losses, kernels::TileStep step)
      : walks_(shares.group().split(walks)),
        walk_slots_(round.slots() / walks),
        tiles_(graph.arena(), round.slots()),
        steps_(graph.arena(), round,
               {static_cast<int>(settings.window), static_cast<float>(settings.negatives)}, losses,
               make_shared_tile_engine(graph.arena(), shares, round)),
        own_walks_(graph.arena()),
        sampler_(graph, settings.law, settings.length, settings.resolved.seed, own_walks_.get(),
                 graph.arena().allocates() ? tiles_.data() + walks_.first() * walk_slots_
                                           : tiles_.data(),
                 walks_.size()),
        draw_([this, &shares] {
          sampler_.run();
          shares.group().all_gather(shares.memory(), tiles_.data(), walk_slots_ * sizeof(NodeId),
                                    walks_);
          steps_.sort(tiles_.data());
        }),
        take_steps_([this, step] { steps_.run(step); }) {
    // The sizes of the workers' messages change from round to round, so those cannot be recorded.
    if (shares.group().count() > 1) return;
    draw_ = graph.arena().record(draw_);
    take_steps_ = graph.arena().record(take_steps_);
  }

  /// Points to a round, and draws its tiles unless they are here already.
  void seek(kernels::RoundState round_state) {
    steps_.round_state().set(round_state);
    const std::pair position{round_state.epoch, round_state.first_walk};
    if (std::exchange(drawn_, position) == position) return;
    round_state.first_walk += walks_.first();
    own_walks_.set(round_state);
    draw_();
  }

  void take_steps() const { take_steps_(); }

 private:
  Partition walks_;
  std::uint64_t walk_slots_;
  kernels::Buffer<NodeId> tiles_;
  TileStepper steps_;
  ResidentRoundState own_walks_;
  TileSampler sampler_;
  std::function<void()> draw_;
  std::function<void()> take_steps_;
  std::optional<std::pair<std::uint32_t, std::uint64_t>> drawn_;
};

class TileTrainer final : public Trainer {
 public:
  TileTrainer(ResidentGraph& graph, const Settings& settings, SkipGramTables& tables)
      : backend_(graph.backend()),
        settings_(settings),
        tables_(tables),
        shares_(tables.shares()),
        walk_tiles_(TileSampler::tiles_per_walk(settings.length)),
        step_walks_(walks_in_step(settings, graph.nodes())),
        epoch_steps_(kernels::ceil_div(graph.nodes(), step_walks_)),
        round_(plan_round(graph)),
        target_squares_(kernels::Buffer<float>::filled(graph.arena(), shares_.rows().size())),
        context_squares_(kernels::Buffer<float>::filled(graph.arena(), shares_.rows().size())),
        // The walks are shuffled, so a step's first tiles are a fair sample.
        losses_(kernels::Buffer<kernels::LossSum>::filled(
            graph.arena(),
            std::min(round_.step_tiles, kernels::ceil_div(kMeasuredTiles, epoch_steps_)))) {
    const bool overlaps = backend_.overlaps_rounds() && shares_.group().count() == 1;
    while (buffers_.size() < (overlaps ? 2U : 1U)) {
      buffers_.emplace_back(graph, settings, shares_, round_, step_walks_ * round_.steps, losses_,
                            describe_step());
    }
  }

  std::uint64_t epoch_steps() const override { return epoch_steps_; }

  // Small rows get a smaller radius still. Otherwise a dense graph with weak structure collapses.
  float begin_epoch(const std::vector<EpochReport>& history,
                    const std::function<void(double)>& /*report*/) override {
    losses_.fill();
    if (!settings_.is_adversarial(history.size())) return 0;
    return settings_.radius *
           std::min(1.0F, history.empty() ? tables_.mean_norm() : history.back().mean_norm);
  }

  std::uint64_t run_round(kernels::RoundState round_state, std::uint64_t step) override {
    round_state.first_walk = step * step_walks_;
    const std::uint64_t end = std::min<std::uint64_t>(step + round_.steps, epoch_steps_);
    const kernels::RoundState next{.epoch = round_state.epoch + (end == epoch_steps_ ? 1 : 0),
                                   .first_walk = end % epoch_steps_ * step_walks_};
    TileRoundBuffer& own = buffers_[rounds_ % buffers_.size()];
    TileRoundBuffer& other = buffers_[++rounds_ % buffers_.size()];
    own.seek(round_state);
    if (&other == &own || next.epoch == settings_.epochs) {
      own.take_steps();
    } else {
      backend_.overlap([&] { own.take_steps(); }, [&] { other.seek(next); });
    }
    const auto measured = static_cast<std::uint32_t>(losses_.size());
    shares_.group().all_gather(shares_.memory(), losses_.data(), sizeof(kernels::LossSum),
                               shares_.group().split(round_.step_tiles).cut_at(measured));
    return end;
  }

  Loss epoch_loss() override { return total_loss(losses_); }

  void list_state(StateList& state) override {
    state.add_share("target_squares", target_squares_.data(), shares_.rows(), 1, 1);
    state.add_share("context_squares", context_squares_.data(), shares_.rows(), 1, 1);
    state.add("epoch_losses", losses_);
  }

 private:
  static constexpr std::uint32_t kMeasuredTiles = 256;

  kernels::TileRound plan_round(const ResidentGraph& graph) const {
    const std::uint32_t step_tiles = step_walks_ * walk_tiles_;
    const std::uint64_t fit_in_key = (std::uint64_t{1} << 32) / (graph.nodes() + std::uint64_t{1});
    // Workers with different threads must still take rounds of one length.
    const std::uint64_t walks = graph.arena().allocates()
                                    ? shares_.group().least(backend_.round_walks())
                                    : backend_.round_walks();
    return {tables_.shape(), step_tiles,
            round_steps(graph.arena(), epoch_steps_, walks / step_tiles, fit_in_key)};
  }

  kernels::TileStep describe_step() const {
    return {.tables = {tables_.rows().target, tables_.rows().context},
            .outputs = tables_.rows(),
            .squares = {target_squares_.data(), context_squares_.data()},
            .rate = settings_.rate,
            .decay_per_step =
                static_cast<float>(1 / (static_cast<double>(epoch_steps_) * settings_.epochs))};
  }

  kernels::Backend& backend_;
  const Settings& settings_;
  SkipGramTables& tables_;
  const TableShares& shares_;
  std::uint32_t walk_tiles_;
  std::uint32_t step_walks_;
  std::uint32_t epoch_steps_;
  kernels::TileRound round_;
  kernels::Buffer<float> target_squares_;
  kernels::Buffer<float> context_squares_;
  kernels::Buffer<kernels::LossSum> losses_;
  std::deque<TileRoundBuffer> buffers_;  ///< Two take turns, if the back end overlaps rounds.
  std::uint64_t rounds_ = 0;
};

}  // namespace

std::uint32_t tiles_in_step(const Settings& settings, std::uint32_t nodes) {
  if (!settings.on_tiles()) return 0;
  return walks_in_step(settings, nodes) * TileSampler::tiles_per_walk(settings.length);
}

std::unique_ptr<Trainer> make_tile_trainer(ResidentGraph& graph, const Settings& settings,
                                           SkipGramTables& tables) {
  return std::make_unique<TileTrainer>(graph, settings, tables);
}

}  // namespace advgpu
