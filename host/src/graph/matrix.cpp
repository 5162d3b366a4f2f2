#include "advgpu/matrix.hpp"

#include "host/src/graph/huge_pages.hpp"

namespace advgpu {

void* detail::allocate_matrix(std::size_t bytes) {
  void* const block = ::operator new(bytes, kMatrixAlignment);
  prefer_huge_pages(block, bytes);
  return block;
}

}  // namespace advgpu
