// The path around the trained layers, by which the vectors keep what the features know.
// docs/autoencoders.md gives the method.
#pragma once

#include <array>

#include "advgpu/autoencoder.hpp"
#include "host/src/autoencoder/network.hpp"

namespace advgpu {

/// Returns how many of the features' singular vectors the path takes, for vectors of this width.
std::uint32_t basis_rank(std::uint32_t dim, std::uint32_t nodes, std::uint32_t columns);

/// Returns the features' leading right singular vectors, each shortened by its share of noise. It
/// waits, or returns nothing if the arena only counts.
Matrix<float> find_basis(kernels::Arena arena, const ResidentFeatures& features,
                         std::uint32_t nodes, std::uint32_t dim, std::uint64_t seed);

/// Mixes three tables into the vectors: the trained layers' output, each node's own features, and
/// those of the nodes near it. It borrows what it is made from.
class FeaturePath {
 public:
  FeaturePath(const Adjacency& adjacency, const ResidentFeatures& features, Network& network,
              std::uint32_t rank, std::uint32_t dim);

  /// Chooses the gates and the mix for the basis that `kept` has, and then does as apply() does.
  void fit(const ResidentGraph& graph, KeptFeatures& kept) const;
  /// Fills vectors().
  void apply(const KeptFeatures& kept) const;
  const Tensor& vectors() const { return vectors_; }
  /// Returns the host memory that fit() and the KeptFeatures take.
  std::uint64_t host_bytes() const;

 private:
  /// The first three are in the order of the mix's rows. The last is one column of ones.
  enum Part : std::uint8_t { kLearned, kOwn, kNear, kOnes, kParts };
  struct Moments;

  void find_own(const Matrix<float>& basis) const;
  void find_near(std::span<const float> gates) const;
  void mix_parts(const Matrix<float>& mix) const;
  /// Measures the parts from `first` on. Waits.
  Moments measure(Part first) const;
  /// Returns how far neighbours' features agree, from 0 to 1.
  double fit_gates(const ResidentGraph& graph, std::vector<float>& gates) const;
  Matrix<float> fit_mix(double agreement) const;
  float* zeros(std::uint64_t count);
  /// Returns the place of a part's first column, with all the parts side by side.
  std::size_t first_column(std::size_t part) const;

  kernels::Arena arena_;
  kernels::Backend& backend_;
  std::vector<kernels::Buffer<float>> storage_;
  std::array<Tensor, kParts> parts_;
  Tensor vectors_;  // Until the parts are mixed, its room serves the propagation.
  kernels::Buffer<float> basis_;
  float* small_ = nullptr;  // It holds the gates, the mix, or the products of two parts' columns.
  float* node_values_ = nullptr;
  kernels::Work project_;
  std::array<kernels::Work, 2> propagations_;
  std::array<kernels::Work, kOnes> mixes_;
  std::array<std::array<kernels::Work, kParts>, kOnes> column_products_;
};

}  // namespace advgpu
