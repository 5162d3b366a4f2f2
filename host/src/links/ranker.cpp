#include "host/src/links/ranker.hpp"

#include <algorithm>
#include <cmath>

#include "advgpu/predict.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/graph/vector_clones.hpp"
#include "host/src/links/draws.hpp"
#include "host/src/links/matrices.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kNetworks = 4;
constexpr std::size_t kUnits = RankerNetwork::kUnits;
using Units = RankerNetwork::Units;

std::size_t network_without(NodeId node) { return node % kNetworks; }

RankerNetwork fixed_network() {
  RankerNetwork network;
  network.weights[kTwoOrThreeSteps][0] = 0.9F;
  network.weights[kSmoothedCosine][0] = 1;
  network.weights[kOtherDegree][0] = 0.1F;
  network.weights[kReverseEdge][0] = 2;
  network.weights[kTwoStepsForward][0] = 0.1F;
  network.weights[kWordCosine][0] = 3;
  network.weights[kTopicsWithinOne][0] = 2;
  network.biases[0] = -3;
  network.outputs[0] = 1;
  return network;
}

[[gnu::always_inline]] inline void add_scaled_units(Units& sums, float factor, const Units& units) {
#pragma omp simd
  for (std::size_t unit = 0; unit < kUnits; ++unit) sums[unit] += factor * units[unit];
}

/// Sets each pair's hidden units and score.
ADVGPU_VECTOR_CLONES void run_network(const RankerNetwork& network, std::span<const Signals> pairs,
                                      std::size_t signal_count, Units* hidden, float* scores) {
  Units floors{};
  floors[0] = -INFINITY;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    Units sums{};
    for (std::size_t signal = 0; signal < signal_count; ++signal) {
      add_scaled_units(sums, pairs[pair][signal], network.weights[signal]);
    }
#pragma omp simd
    for (std::size_t unit = 0; unit < kUnits; ++unit) {
      const float sum = sums[unit] + network.biases[unit];
      const float floor = floors[unit];
      hidden[pair][unit] = sum > floor ? sum : floor;
    }
  }
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    scores[pair] = dot(hidden[pair], network.outputs);
  }
}

/// `errors` are the slopes of the loss by each pair's score. It overwrites `hidden`.
ADVGPU_VECTOR_CLONES RankerNetwork find_gradient(const RankerNetwork& network,
                                                 std::span<const Signals> pairs,
                                                 std::size_t signal_count, Units* hidden,
                                                 const float* errors) {
  RankerNetwork gradient;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const float error = errors[pair];
    add_scaled_units(gradient.outputs, error, hidden[pair]);
#pragma omp simd
    for (std::size_t unit = 0; unit < kUnits; ++unit) {
      const float active = hidden[pair][unit] != 0 ? 1.0F : 0.0F;
      hidden[pair][unit] = active * error * network.outputs[unit];
    }
    add_scaled_units(gradient.biases, 1, hidden[pair]);
  }
  for (std::size_t signal = 0; signal < signal_count; ++signal) {
    Units sums{};
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      add_scaled_units(sums, pairs[pair][signal], hidden[pair]);
    }
    gradient.weights[signal] = sums;
  }
  return gradient;
}

std::vector<float> mean_scores(std::span<const RankerNetwork> networks,
                               std::span<const Signals> pairs, std::size_t signal_count) {
  std::vector<Units> hidden(pairs.size());
  std::vector<float> scores(pairs.size());
  std::vector<float> means(pairs.size());
  for (const RankerNetwork& network : networks) {
    run_network(network, pairs, signal_count, hidden.data(), scores.data());
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      means[pair] += scores[pair] / static_cast<float>(networks.size());
    }
  }
  for (float& mean : means) mean = std::max(kLowestLinkScore, mean);
  return means;
}

/// The fit works on signals of mean 0 and deviation 1.
class SignalScales {
 public:
  explicit SignalScales(std::span<const Example> examples) {
    std::array<double, kAllSignals> sums{};
    std::array<double, kAllSignals> squares{};
    for (const Example& example : examples) {
      for (std::size_t i = 0; i < kAllSignals; ++i) {
        sums[i] += example.signals[i];
        squares[i] += static_cast<double>(example.signals[i]) * example.signals[i];
      }
    }
    const auto count = static_cast<double>(examples.size());
    for (std::size_t i = 0; i < kAllSignals; ++i) {
      const double mean = sums[i] / count;
      means_[i] = static_cast<float>(mean);
      // The floor keeps a signal that hardly varied from having a huge weight when it does.
      deviations_[i] = static_cast<float>(std::sqrt(squares[i] / count - mean * mean + 1e-3));
    }
  }

  void standardize(Signals& signals) const {
    for (std::size_t i = 0; i < kAllSignals; ++i) {
      signals[i] = (signals[i] - means_[i]) / deviations_[i];
    }
  }

  RankerNetwork for_standard_signals(RankerNetwork network) const {
    for (std::size_t i = 0; i < kAllSignals; ++i) {
      for (std::size_t unit = 0; unit < kUnits; ++unit) {
        network.biases[unit] += network.weights[i][unit] * means_[i];
        network.weights[i][unit] *= deviations_[i];
      }
    }
    return network;
  }

  RankerNetwork for_raw_signals(RankerNetwork network) const {
    for (std::size_t i = 0; i < kAllSignals; ++i) {
      for (std::size_t unit = 0; unit < kUnits; ++unit) {
        network.weights[i][unit] /= deviations_[i];
        network.biases[unit] -= network.weights[i][unit] * means_[i];
      }
    }
    return network;
  }

 private:
  Signals means_{};
  Signals deviations_{};
};

/// Adam, with a penalty that pulls the weights towards those of `prior`.
class NetworkFit {
 public:
  NetworkFit(const RankerNetwork& prior, std::size_t signal_count, kernels::RandomStream random)
      : prior_(prior), network_(prior), signal_count_(signal_count), random_(random) {
    const auto draw = [&] { return static_cast<float>(random_.unit() - 0.5); };
    for (std::size_t unit = 1; unit < kUnits; ++unit) {
      for (std::size_t i = 0; i < signal_count; ++i) network_.weights[i][unit] = draw() / 2;
      network_.biases[unit] = draw();
      network_.outputs[unit] = draw() / 4;
    }
  }

  RankerNetwork run(std::span<const Example* const> examples) {
    constexpr std::size_t kBatch = 256;
    constexpr std::size_t kPasses = 16;
    constexpr float kRate = 0.02F;
    const auto steps = std::clamp<std::size_t>(kPasses * examples.size() / kBatch, 200, 2000);
    const float penalty = 1 / static_cast<float>(examples.size());
    std::vector<const Example*> batch(kBatch);
    std::vector<Signals> pairs(kBatch);
    std::vector<Units> hidden(kBatch);
    std::vector<float> scores(kBatch);
    std::vector<float> errors(kBatch);
    for (std::size_t step = 0; step < steps; ++step) {
      for (const Example*& example : batch) example = examples[random_.below(examples.size())];
      for (std::size_t i = 0; i < kBatch; ++i) pairs[i] = batch[i]->signals;
      run_network(network_, pairs, signal_count_, hidden.data(), scores.data());
      for (std::size_t i = 0; i < kBatch; ++i) {
        const float chance = 1 / (1 + std::exp(-scores[i] - batch[i]->sampling_bias));
        errors[i] = (batch[i]->is_link ? chance - 1 : chance) / kBatch;
      }
      const RankerNetwork gradient =
          find_gradient(network_, pairs, signal_count_, hidden.data(), errors.data());
      const float done = static_cast<float>(step) / static_cast<float>(steps);
      // The rate rises over the first twentieth of the steps, and then falls to zero.
      descend(gradient, penalty, kRate * std::min(20 * done + 0.01F, 1 - done));
    }
    return network_;
  }

 private:
  void descend(const RankerNetwork& gradient, float penalty, float rate) {
    const auto update = [&](const auto& row_of, float pull) {
      for (std::size_t unit = 0; unit < kUnits; ++unit) {
        float& value = row_of(network_)[unit];
        const float slope = row_of(gradient)[unit] + pull * (value - row_of(prior_)[unit]);
        float& mean = row_of(means_)[unit];
        float& square = row_of(squares_)[unit];
        // The small terms keep the moments of an idle unit away from slow, subnormal numbers.
        mean += 0.1F * (slope + 1e-15F - mean);
        square += 0.01F * (slope * slope + 1e-12F - square);
        value -= rate * mean / std::sqrt(square);
      }
    };
    for (std::size_t i = 0; i < signal_count_; ++i) {
      update([i](auto& network) -> auto& { return network.weights[i]; }, penalty);
    }
    update([](auto& network) -> auto& { return network.outputs; }, penalty);
    update([](auto& network) -> auto& { return network.biases; }, 0);
  }

  RankerNetwork prior_;
  RankerNetwork network_;
  RankerNetwork means_;
  RankerNetwork squares_;
  std::size_t signal_count_;
  kernels::RandomStream random_;
};

}  // namespace

// Where no paths lead, only the degree says anything, and no fit will raise its weight.
Ranker::Ranker() : networks_{fixed_network()} { networks_[0].weights[kOtherDegree][0] = 0.5F; }

Ranker::Ranker(std::vector<Example> examples, std::size_t signal_count, std::uint64_t seed,
               int threads)
    : signal_count_(signal_count), networks_(kNetworks, fixed_network()) {
  if (examples.empty()) return;
  const SignalScales scales(examples);
  for (Example& example : examples) scales.standardize(example.signals);
  parallel_tasks(kNetworks, threads, [&](std::size_t index) {
    std::vector<const Example*> seen;
    for (const Example& example : examples) {
      if (network_without(example.node) != index) seen.push_back(&example);
    }
    if (seen.empty()) return;
    NetworkFit fit(scales.for_standard_signals(networks_[index]), signal_count,
                   random_stream(seed, Draw::ranker, index));
    networks_[index] = scales.for_raw_signals(fit.run(seen));
  });
}

std::vector<float> Ranker::score(std::span<const Signals> pairs) const {
  return mean_scores(networks_, pairs, signal_count_);
}

std::vector<float> Ranker::score_unseen(NodeId node, std::span<const Signals> pairs) const {
  return mean_scores({&networks_.at(network_without(node)), 1}, pairs, signal_count_);
}

}  // namespace advgpu::links
