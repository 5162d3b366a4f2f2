// The element-wise kernels of every family. They share a file, since each run of nvcc takes
// seconds.
#include "kernels/cuda/for_each.cuh"
#include "kernels/cuda/launchers.hpp"
#include "kernels/graphs.hpp"
#include "kernels/neighbors.hpp"
#include "kernels/pairs.hpp"
#include "kernels/samples.hpp"
#include "kernels/tables.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cuda {

template <typename Op>
void launch_for_each(std::uint64_t count, const Op& op, Stream stream) {
  std::visit([&](const auto& element) { launch_elements(count, element, stream); }, op);
}

template void launch_for_each(std::uint64_t, const GraphOp&, Stream);
template void launch_for_each(std::uint64_t, const NeighborOp&, Stream);
template void launch_for_each(std::uint64_t, const PairOp&, Stream);
template void launch_for_each(std::uint64_t, const SampleOp&, Stream);
template void launch_for_each(std::uint64_t, const TableOp&, Stream);
template void launch_for_each(std::uint64_t, const TileOp&, Stream);

}  // namespace advgpu::kernels::cuda
