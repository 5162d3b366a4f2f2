// What the predictor measures about a pair of nodes. docs/predict.md has the formulas.
#pragma once

#include <array>
#include <cstddef>

namespace advgpu::links {

/// The places in a pair's Signals. "Own" ones are of the node that asks, and "other" ones are of
/// the node that it might link to.
enum Signal : std::size_t {
  kTwoSteps,
  kThreeSteps,
  kTwoOrThreeSteps,
  kSharedNeighbors,
  kShareOfVotes,
  kCoarseEstimate,
  kFineEstimate,
  kSmoothedCosine,
  kSkipGramProduct,
  kOtherDegree,
  kOtherMeanWeight,
  kOtherNeighborsDegree,
  kOtherClustering,
  kDegreeProduct,
  kOwnDegree,
  kOwnSide,
  kOwnVotes,
  kOwnNeighborsDegree,
  kOwnClustering,
  kCommonSignals,

  kReverseEdge = kCommonSignals,
  kTwoStepsForward,
  kThreeStepsForward,
  kOtherInDegree,
  kOtherOutDegree,
  kOwnOutDegree,
  kDirectedSignals,

  kEncodedCosine = kDirectedSignals,
  kEncodedProduct,
  kWordCosine,
  kNeighborsWords,
  kNeighborsHeaviestWords,
  kTopicCosine,
  kTopicsWithinOne,
  kTopicsWithinTwo,
  kAllSignals,
};

/// A signal that does not apply to the graph is 0.
using Signals = std::array<float, kAllSignals>;

}  // namespace advgpu::links
