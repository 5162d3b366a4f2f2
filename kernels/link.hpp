// Moves bytes between the workers of a sharded run.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace advgpu::kernels {

class Backend;

struct Message {
  int peer = 0;
  void* data = nullptr;
  std::size_t bytes = 0;
};

class Link {
 public:
  virtual ~Link() = default;

  /// Sends and receives all these at once. Two workers list the messages between them in the same
  /// order and with the same sizes. None is empty. It waits until all have been moved, and a link
  /// for device memory moves them after the work that is on its back end's stream.
  virtual void exchange(std::span<const Message> sends, std::span<const Message> receives) = 0;
  /// For a worker that has failed alone. The link is then not closed, since that may wait for the
  /// other workers.
  virtual void abandon() = 0;
};

/// Loads NCCL, or throws DeviceError. The first worker gets the id that all of them connect with.
std::string prepare_device_link(Backend& backend, bool is_first);
/// Every worker calls this at once. It borrows the back end.
std::unique_ptr<Link> make_device_link(Backend& backend, const std::string& id, int index,
                                       int count);

}  // namespace advgpu::kernels
