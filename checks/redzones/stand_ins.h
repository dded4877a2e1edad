#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "shadow/kernel.h"

namespace clsan::redzones {

/// Red zones for buffers that cannot have their own, because their neighbours are the program's: those over host
/// memory, and sub-buffers. For one launch a padded copy stands in for each, and is copied back afterwards.
class StandIns {
 public:
  /// Chooses the arguments that need and can have one, with a note for those that cannot. `objection` is the
  /// plan's reason to have none, and may be empty.
  StandIns(shadow::Kernel& kernel, const shadow::Queue& queue, std::string_view objection);
  StandIns(const StandIns&) = delete;
  /// Gives the kernel its own arguments back.
  ~StandIns();

  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  /// Enqueues the copies after the launch's wait list, and puts them in place. If that fails, none is used.
  void put_in(cl_uint wait_count, const cl_event* wait_list);
  /// The arguments that the launch really gets.
  [[nodiscard]] const std::shared_ptr<shadow::Arguments>& arguments() const { return arguments_; }
  /// Enqueues the copies back. `event` then tells when the launch's results are where the program expects them.
  cl_int copy_back(cl_event* event) const;

 private:
  struct Pair {
    std::shared_ptr<shadow::Memory> original;
    std::shared_ptr<shadow::Memory> copy;
  };

  void set_arguments(const shadow::Arguments& to) const;

  shadow::Kernel& kernel_;
  cl_command_queue queue_;
  std::vector<Pair> pairs_;
  std::shared_ptr<shadow::Arguments> arguments_;
  std::unique_lock<shadow::Kernel::Mutex> lock_;
};

}  // namespace clsan::redzones
