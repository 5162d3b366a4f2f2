// One step of Algorithm 1 of Dai et al., as two passes over the batch's rows with a barrier
// between. The first finds each row's perturbation, and the second its gradient and update. Each
// end of a term computes the score for itself, which saves two more barriers.
//
// `Ops` supplies whole-row arithmetic: a warp's registers on the GPU, and SIMD loops on the CPU.
// Ops::View is a row that is read, and Ops::Sum one that is built. Its load() and store() are for
// the workspace, and load_table() and store_table() for rows that lie as the RowLayout says.
#pragma once

#include <cstdint>

#include "kernels/math/adam.hpp"
#include "kernels/math/logistic.hpp"
#include "kernels/math/pair_plan.hpp"
#include "kernels/math/perturbations.hpp"
#include "kernels/math/round_state.hpp"

namespace advgpu::kernels {

enum class PairOutput { adam_step, add_gradients, write_perturbations };

struct PairStep {
  TableShape shape;
  Sides<const float*> tables;
  PairPlan plan;
  PerturbationRule perturbation;
  const RoundState* round_state = nullptr;
  float* workspace = nullptr;    ///< Two rows for each of a step's places.
  LossSum* losses = nullptr;     ///< One for each place.
  std::uint64_t unmeasured = 0;  ///< A step adds to them if its number has none of these bits.

  PairOutput output = PairOutput::adam_step;
  Sides<float*> outputs;
  Sides<float*> first_moments;
  Sides<float*> second_moments;
  float rate = 0;

  std::uint32_t index = 0;  ///< This step's number within its round.
  RowLayout layout;         ///< The layout of the tables, the outputs and the moments.

  ADVGPU_INLINE Adam adam() const { return {rate, round_state->first_step + index + 1}; }
};

struct TermScores {
  float clean = 0;
  float shifted = 0;
};

/// What a term adds to a row's gradient: factors on the other row and on its perturbation.
struct TermFactors {
  float on_row = 0;
  float on_shift = 0;
};

enum class Pass {
  clean_gradient,  ///< The first pass without an adversary. It leaves the gradient in the
                   ///< workspace.
  clean_update,
  /// The first pass with one. It leaves the perturbation and a copy of the row, so that the second
  /// can update rows while others still need them.
  perturbation,
  adversarial_update,
};

/// One pass, as the stages of a term. A back end orders them as suits it: for each row, it must
/// read, score, weigh and add each term in turn, then finish.
template <typename Ops, Pass kPass>
class PairPass {
 public:
  using View = typename Ops::View;
  using Sum = typename Ops::Sum;
  static constexpr bool kShifted = kPass == Pass::adversarial_update;

  struct Operand {
    View row;
    View shift;
  };

  ADVGPU_ROW_INLINE PairPass(const PairStep& step, Ops ops)
      : step_(step),
        ops_(ops),
        lambda_(step.round_state->lambda),
        number_(step.round_state->first_step + step.index),
        scaled_(kPass == Pass::perturbation && step.perturbation.follows_scaled_loss()) {}

  ADVGPU_ROW_INLINE const TermEnd* ends() const { return step_.plan.ends + first_place(); }

  ADVGPU_ROW_INLINE bool has_terms() const {
    if (kPass == Pass::perturbation) return step_.perturbation.needs_gradient();
    return kPass != Pass::clean_update &&
           (!kShifted || step_.output != PairOutput::write_perturbations);
  }

  ADVGPU_ROW_INLINE bool is_measured() const {
    return (kShifted || kPass == Pass::clean_gradient) && (number_ & step_.unmeasured) == 0;
  }

  /// `row` is a row's first place.
  ADVGPU_ROW_INLINE Operand read_own(std::uint32_t row) const {
    return kShifted ? read_work(row)
                    : Operand{ops_.load_table(step_.tables[side(row)] + offset(row)), {}};
  }

  ADVGPU_ROW_INLINE Operand read_other(const TermEnd& end) const {
    if (kShifted) return read_work(end.other_row());
    const float* table = step_.tables[end.at_target() ? Side::context : Side::target];
    return {ops_.load_table(table + step_.layout.offset(step_.shape, end.other)), {}};
  }

  ADVGPU_ROW_INLINE TermScores score(const Operand& own, const Operand& other,
                                     const TermEnd& end) const {
    if constexpr (kShifted)
      return ops_.scores(own.row, own.shift, other.row, other.shift, end.scale);
    return {ops_.dot(own.row, other.row)};
  }

  ADVGPU_ROW_INLINE TermFactors weigh(TermScores scores, float label, float scale) const {
    const float clean = logistic_slope(scores.clean, label);
    if constexpr (!kShifted) return {(scaled_ ? scale : 1) * clean};
    const float adversarial = lambda_ * logistic_slope(scores.shifted, label);
    return {clean + adversarial, adversarial * scale};
  }

  ADVGPU_ROW_INLINE void add(Sum& gradient, TermFactors factors, const Operand& other) const {
    if constexpr (kShifted)
      return ops_.add(gradient, factors.on_row, other.row, factors.on_shift, other.shift);
    ops_.add(gradient, factors.on_row, other.row);
  }

  /// Each term counts once, at its target's end.
  ADVGPU_ROW_INLINE void measure(std::uint32_t place, const TermEnd& end, TermScores scores) const {
    if (!end.at_target() || !ops_.is_leader()) return;
    step_.losses[place] += {logistic_loss(scores.clean, end.label()),
                            kShifted ? logistic_loss(scores.shifted, end.label()) : 0, end.label()};
  }

  ADVGPU_ROW_INLINE void finish(std::uint32_t row, Sum& gradient, const Adam& adam) const {
    if constexpr (kPass == Pass::clean_gradient) return ops_.store(work(row), gradient);
    if constexpr (kPass == Pass::perturbation) {
      step_.perturbation.apply(ops_, {side(row), node(row), number_}, step_.round_state->radius,
                               gradient);
      ops_.store(work(row), read_own(row).row);
      return ops_.store(work(row) + step_.shape.stride(), gradient);
    }
    if constexpr (kPass == Pass::clean_update) ops_.add(gradient, 1, ops_.load(work(row)));
    float* const out = step_.outputs[side(row)] + offset(row);
    if (step_.output == PairOutput::adam_step) {
      ops_.update(adam, gradient, out, step_.first_moments[side(row)] + offset(row),
                  step_.second_moments[side(row)] + offset(row));
    } else {
      const bool adds = step_.output == PairOutput::add_gradients;
      ops_.add(gradient, 1, adds ? ops_.load_table(out) : read_work(row).shift);
      ops_.store_table(out, gradient);
    }
  }

  /// Calls fetch(pointer) for each row of memory that finish() will touch and no term has.
  template <typename Fetch>
  ADVGPU_ROW_INLINE void list_finishing_rows(std::uint32_t row, Fetch fetch) const {
    if (!kShifted) fetch(work(row));
    if (kPass == Pass::perturbation) fetch(work(row) + step_.shape.stride());
    if ((kShifted || kPass == Pass::clean_update) && step_.output == PairOutput::adam_step) {
      fetch(step_.outputs[side(row)] + offset(row));
      fetch(step_.first_moments[side(row)] + offset(row));
      fetch(step_.second_moments[side(row)] + offset(row));
    }
  }

 private:
  ADVGPU_ROW_INLINE std::uint32_t first_place() const {
    return step_.index * step_.plan.step_ends();
  }
  ADVGPU_ROW_INLINE Node node(std::uint32_t row) const {
    return step_.plan.keys[first_place() + row] & step_.plan.node_mask();
  }
  ADVGPU_ROW_INLINE Side side(std::uint32_t row) const {
    return step_.plan.one_table || row < step_.plan.step_terms() ? Side::target : Side::context;
  }
  ADVGPU_ROW_INLINE std::uint64_t offset(std::uint32_t row) const {
    return step_.layout.offset(step_.shape, node(row));
  }
  ADVGPU_ROW_INLINE float* work(std::uint32_t row) const {
    return step_.workspace + step_.shape.offset(2 * row);
  }
  ADVGPU_ROW_INLINE Operand read_work(std::uint32_t row) const {
    return {ops_.load(work(row)), ops_.load(work(row) + step_.shape.stride())};
  }

  const PairStep& step_;
  Ops ops_;
  float lambda_;
  std::uint64_t number_;
  bool scaled_;
};

}  // namespace advgpu::kernels
