#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "checks/twins/repeats/precedent.h"

/// Which launches need no deep twin, because they can only repeat one that found nothing.
/// docs/internals/repeats.md has the reasoning.
namespace clsan::twins {

/// What the earlier launches of a kernel say of the one at hand.
struct Prospect {
  bool is_hopeful = false;  ///< It follows a clean precedent, or one that may yet turn out so.
  bool is_trusted = false;  ///< It needs no deep twin.
  /// The hopeful launches of the kernel so far, and their work-items or, if those are more, the words in their buffers.
  std::uint64_t launches = 0;
  std::uint64_t work = 0;
};

/// One launch, as it may repeat an earlier one or be repeated by a later one.
class Repeat {
 public:
  Repeat(const shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry);
  Repeat(const Repeat&) = delete;
  ~Repeat();

  [[nodiscard]] const Prospect& prospect() const { return prospect_; }

  /// For a trusted launch, in place of the marks that the deep twin would have made.
  void mark_writes(shadow::Command& command) const;

  /// These come before and after a deep twin is enqueued. The second is left out if that fails.
  void before_deep_twin(shadow::Command& command, const TwinKernel& twin);
  void after_deep_twin(const shadow::Command& command, const TwinKernel& twin);

 private:
  struct ShapeHistory;
  struct History;
  struct Histories;

  void consult(History& history);

  const shadow::Kernel& kernel_;
  const Device& device_;
  const shadow::Geometry& geometry_;
  Prospect prospect_;
  std::vector<Operand> operands_;
  /// A clean one of its shape, which tells what it writes. For a trusted launch it is the one that serves it.
  std::shared_ptr<const Precedent> guide_;
  std::shared_ptr<Precedent> own_;  ///< If this launch is to be one, until it has been enqueued.
  bool is_watched_ = false;
};

}  // namespace clsan::twins
