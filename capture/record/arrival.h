#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "shadow/context.h"

namespace clsan::capture {

/// Where the driver writes the bytes of a LaunchCopy, and whether it has done so. Asking takes no call to the driver.
class Arrival {
 public:
  /// Where to read the bytes that are meant for `to`. They are there once is_under_way() has given false.
  void* place_for(const shadow::Queue& queue, char* to, size_t size);
  /// Begins a wait. The last read is to put a zero in the byte that this returns, as events cannot be trusted after a
  /// fault.
  void* expect(const shadow::Queue& queue);

  [[nodiscard]] bool is_under_way();
  /// Gives the driver's memory back. Nothing may be under way.
  void end();

 private:
  struct Staged {
    std::shared_ptr<std::byte> from;
    char* to = nullptr;  ///< Null once the bytes are there.
    size_t size = 0;
  };

  std::mutex mutex_;
  std::vector<Staged> staged_;
  size_t expected_ = 0;                            ///< So many of those come before the last read.
  std::vector<std::shared_ptr<std::byte>> flags_;  ///< One for each wait, as an earlier one may not be over.
};

}  // namespace clsan::capture
