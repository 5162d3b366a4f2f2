// A round of steps over pairs on the CPU: the threads share out each pass's rows.
#include "kernels/math/pair_step.hpp"

#include <array>
#include <span>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/phases.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pair_step.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

/// Whole-row arithmetic for kernels/math. A stride known when compiling unrolls the loops.
/// `kShort` is for tables whose rows end before the stride does.
template <class D, std::size_t kStride, bool kShort = false>
struct SimdRows {
  struct View {
    const float* values;
    std::size_t width;  ///< Only `kShort` reads it.
  };
  struct Sum {
    alignas(64) float values[kStride != 0 ? kStride : kMaxDim];
    operator View() const { return {values, kMaxDim}; }
  };

  std::size_t any_stride;
  std::size_t short_width;

  std::size_t stride() const { return kStride != 0 ? kStride : any_stride; }
  std::size_t width() const { return kShort ? short_width : stride(); }
  bool is_leader() const { return true; }
  View load(const float* row) const { return {row, stride()}; }
  View load_table(const float* row) const { return {row, width()}; }

  void store(float* row, View view) const {
    assign(row, [&](std::size_t i) HWY_ATTR { return at(view, i); });
  }

  void store_table(float* row, const Sum& sum) const {
    if constexpr (!kShort) return store(row, sum);
    std::copy_n(sum.values, width(), row);
  }

  void clear(Sum& sum) const {
    assign(sum.values, [](std::size_t /*i*/) HWY_ATTR { return hn::Zero(D()); });
  }

  void scale(Sum& sum, float factor) const {
    assign(sum.values, [&](std::size_t i) HWY_ATTR { return hn::Mul(all(factor), at(sum, i)); });
  }

  void add(Sum& sum, float factor, View a) const {
    assign(sum.values,
           [&](std::size_t i) HWY_ATTR { return hn::MulAdd(all(factor), at(a, i), at(sum, i)); });
  }

  void add(Sum& sum, float on_a, View a, float on_b, View b) const {
    assign(sum.values, [&](std::size_t i) HWY_ATTR {
      return hn::MulAdd(all(on_b), at(b, i), hn::MulAdd(all(on_a), at(a, i), at(sum, i)));
    });
  }

  void add_difference(Sum& sum, float factor, View a, View b) const {
    assign(sum.values, [&](std::size_t i) HWY_ATTR {
      return hn::MulAdd(all(factor), hn::Sub(at(a, i), at(b, i)), at(sum, i));
    });
  }

  float dot(View a, View b) const {
    return sum_of_products(
        D(), stride(), [&](std::size_t i) HWY_ATTR { return at(a, i); },
        [&](std::size_t i) HWY_ATTR { return at(b, i); });
  }

  float dot_with_difference(View x, View a, View b) const {
    return sum_of_products(
        D(), stride(), [&](std::size_t i) HWY_ATTR { return at(x, i); },
        [&](std::size_t i) HWY_ATTR { return hn::Sub(at(a, i), at(b, i)); });
  }

  TermScores scores(View a, View a_shift, View b, View b_shift, float factor) const {
    auto clean = hn::Zero(D());
    auto shifted = hn::Zero(D());
    for (std::size_t i = 0; i < stride(); i += hn::Lanes(D())) {
      const auto x = at(a, i);
      const auto y = at(b, i);
      clean = hn::MulAdd(x, y, clean);
      shifted = hn::MulAdd(hn::MulAdd(all(factor), at(a_shift, i), x),
                           hn::MulAdd(all(factor), at(b_shift, i), y), shifted);
    }
    float sums[4];
    store_four_sums(D(), clean, shifted, clean, shifted, sums);
    return {sums[0], sums[1]};
  }

  void draw(Sum& sum, NoiseRow noise) const {
    const auto groups = static_cast<std::uint32_t>(stride() / 4);
#pragma omp simd
    for (std::uint32_t group = 0; group < groups; ++group) {
      float* const four = sum.values + std::size_t{4} * group;
      noise.draw(4 * group, four[0], four[1], four[2], four[3]);
    }
  }

  void update(Adam adam, const Sum& gradient, float* row, float* first_moments,
              float* second_moments) const {
    const std::size_t count = width();
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      // The three arrays are aligned alike, so a load after a store would wait on a false match.
      float value = row[i];
      float mean = first_moments[i];
      float square = second_moments[i];
      adam.update(gradient.values[i], value, mean, square);
      row[i] = value;
      first_moments[i] = mean;
      second_moments[i] = square;
    }
  }

 private:
  static hn::Vec<D> at(View row, std::size_t i) {
    return kShort ? load_within(D(), row.values, i, row.width) : hn::LoadU(D(), row.values + i);
  }
  static hn::Vec<D> all(float value) { return hn::Set(D(), value); }

  template <typename Value>
  void assign(float* row, Value value) const {
    for (std::size_t i = 0; i < stride(); i += hn::Lanes(D())) hn::StoreU(value(i), D(), row + i);
  }
};

/// A term's stages form one long chain of latencies, so each runs for a group of terms in turn.
template <class Rows, Pass kPass>
class GroupedPass {
 public:
  explicit GroupedPass(const PairStep& step)
      : rows_{step.shape.stride(), step.layout.width(step.shape)},
        pass_(step, rows_),
        adam_(step.adam()),
        ends_(pass_.ends()) {}

  /// For the rows that begin in [begin, end).
  void run(std::uint32_t begin, std::uint32_t end) {
    while (begin < end) {
      if (ends_[begin].run_size == 0) {  // Another thread's row, or masked places.
        ++begin;
        continue;
      }
      std::uint32_t stop = begin;
      while (stop < end && ends_[stop].run_size != 0) stop += ends_[stop].run_size;
      for (std::uint32_t first = begin; first < stop; first += kGroup) {
        const std::uint32_t count = std::min(kGroup, stop - first);
        if (pass_.has_terms()) weigh_group(first, count, stop);
        add_group(first, count);
      }
      begin = stop;
    }
  }

 private:
  static constexpr std::uint32_t kGroup = 16;
  using Operand = typename PairPass<Rows, kPass>::Operand;

  void fetch(const float* row) const { prefetch_row(row, rows_.stride()); }

  void fetch(const Operand& operand) const {
    fetch(operand.row.values);
    if (pass_.kShifted) fetch(operand.shift.values);
  }

  void fetch_finishing_rows(std::uint32_t row) const {
    pass_.list_finishing_rows(
        row, [this](const float* values) HWY_ATTR { claim_row(values, rows_.stride()); });
  }

  void weigh_group(std::uint32_t first, std::uint32_t count, std::uint32_t stop) {
    for (std::uint32_t i = 0; i < count; ++i) {
      if (const std::uint32_t ahead = first + i + kGroup / 2; ahead < stop) {
        fetch(pass_.read_other(ends_[ahead]));
        if (ends_[ahead].run_size != 0) fetch(pass_.read_own(ahead));
      }
      const TermEnd& end = ends_[first + i];
      if (end.run_size != 0) fetch_finishing_rows(first + i);
      scored_row_ = end.run_size != 0 ? first + i : scored_row_;
      const TermScores scores =
          pass_.score(pass_.read_own(scored_row_), pass_.read_other(end), end);
      if (pass_.is_measured()) pass_.measure(first + i, end, scores);
      on_row_[i] = scores.clean;
      on_shift_[i] = scores.shifted;
      labels_[i] = end.label();
      scales_[i] = end.scale;
    }
#pragma omp simd
    for (std::uint32_t i = 0; i < kGroup; ++i) {
      const auto [on_row, on_shift] =
          pass_.weigh({on_row_[i], on_shift_[i]}, labels_[i], scales_[i]);
      on_row_[i] = on_row;
      on_shift_[i] = on_shift;
    }
  }

  void add_group(std::uint32_t first, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) {
      const TermEnd& end = ends_[first + i];
      if (end.run_size != 0) {
        row_ = first + i;
        rows_.clear(gradient_);
        if (const std::uint32_t next = row_ + end.run_size;
            !pass_.has_terms() && next < first + count) {
          fetch_finishing_rows(next);
        }
      }
      if (pass_.has_terms())
        pass_.add(gradient_, {on_row_[i], on_shift_[i]}, pass_.read_other(end));
      if (first + i + 1 == row_ + ends_[row_].run_size) pass_.finish(row_, gradient_, adam_);
    }
  }

  Rows rows_;
  PairPass<Rows, kPass> pass_;
  Adam adam_;
  const TermEnd* ends_;
  std::uint32_t scored_row_ = 0;
  std::uint32_t row_ = 0;
  // These two hold the scores until they are weighed.
  alignas(64) float on_row_[kGroup] = {};
  alignas(64) float on_shift_[kGroup] = {};
  alignas(64) float labels_[kGroup] = {};
  alignas(64) float scales_[kGroup] = {};
  typename Rows::Sum gradient_;
};

template <class Rows, Pass kPass>
HWY_FLATTEN void run_pass(const PairStep& step, std::size_t begin, std::size_t end) {
  GroupedPass<Rows, kPass>(step).run(static_cast<std::uint32_t>(begin),
                                     static_cast<std::uint32_t>(end));
}

template <class Rows>
void share_passes(PairStep step, std::span<Phase> phases, TeamMember member) {
  constexpr std::size_t kGrain = 64;
  const bool clean = step.round_state->lambda == 0;
  const auto first =
      clean ? run_pass<Rows, Pass::clean_gradient> : run_pass<Rows, Pass::perturbation>;
  const auto second =
      clean ? run_pass<Rows, Pass::clean_update> : run_pass<Rows, Pass::adversarial_update>;
  const std::size_t ends = step.plan.step_ends();
  for (auto phase = phases.begin(); phase != phases.end(); ++step.index) {
    for (const auto pass : {first, second}) {
      (phase++)->share(ends, kGrain, member, [&](std::size_t begin, std::size_t end) {
        // Each thread takes the same part of both tables, so half of what it reads is its own.
        pass(step, begin / 2, end / 2);
        pass(step, ends / 2 + begin / 2, ends / 2 + end / 2);
      });
    }
  }
}

void pair_steps_member(const PairStep& step, std::span<Phase> phases, TeamMember member) {
  constexpr std::size_t kUsualStride = 128;
  // The vectors' width fixes the order of the sums, so the layout must not choose it.
  const bool usual = step.shape.stride() == kUsualStride;
  const auto share =
      step.layout.shortfall == 0
          ? (usual ? share_passes<SimdRows<Wide, kUsualStride>> : share_passes<SimdRows<Narrow, 0>>)
          : (usual ? share_passes<SimdRows<Wide, kUsualStride, true>>
                   : share_passes<SimdRows<Narrow, 0, true>>);
  share(step, phases, member);
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(pair_steps_member);

void pair_steps(PairStep step, int threads) {
  // The team takes this many steps at a time, so that their phases fit on the stack.
  constexpr std::uint32_t kTeamSteps = 16;
  for (step.index = 0; step.index < step.plan.steps; step.index += kTeamSteps) {
    std::array<Phase, std::size_t{2} * kTeamSteps> phases;
    const std::size_t steps = std::min(kTeamSteps, step.plan.steps - step.index);
    run_team(threads, [&](TeamMember member) {
      HWY_DYNAMIC_DISPATCH(pair_steps_member)(step, {phases.data(), 2 * steps}, member);
    });
  }
}

}  // namespace advgpu::kernels::cpu
#endif
