#pragma once

#include <pthread.h>

#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace advgpu::python {

/// The process's contexts that no call is using. A context that is taken has one user until it is
/// put back, so concurrent calls get one each.
template <typename Key, typename Kept>
class IdleContexts {
 public:
  /// Null if none with this key is idle.
  static std::unique_ptr<Kept> take(const Key& key) {
    Shelf& own = *shelf();
    const std::scoped_lock lock(own.mutex);
    auto found = own.contexts.extract(key);
    return found ? std::move(found.mapped()) : nullptr;
  }

  static void put_back(const Key& key, std::unique_ptr<Kept> context) {
    Shelf& own = *shelf();
    const std::scoped_lock lock(own.mutex);
    own.contexts.emplace(key, std::move(context));
  }

 private:
  struct Shelf {
    std::mutex mutex;
    std::multimap<Key, std::unique_ptr<Kept>> contexts;
  };

  /// No shelf is ever destroyed. At exit CUDA may have shut down already, and a forked child must
  /// neither use nor destroy its parent's contexts, so it starts a new shelf.
  static Shelf*& shelf() {
    static Shelf* current = [] {
      pthread_atfork(nullptr, nullptr, [] { shelf() = new Shelf; });
      return new Shelf;
    }();
    return current;
  }
};

}  // namespace advgpu::python
