#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checks/twins/build.h"
#include "config/current.h"
#include "programs/background_build.h"
#include "programs/driver_macros.h"

namespace clsan::twins {

/// Which of a program's twins is meant.
struct Variant {
  bool operator==(const Variant&) const = default;

  cl_device_id device = nullptr;
  bool is_deep = false;
  std::string only_kernel;  ///< Empty for a common twin.
};

/// The share of a program's kernels for which one twin is begun while the driver is yet to build the program itself.
/// They are dealt out in turn.
struct Part {
  /// Whether twins are worth making for all these kernels before the program has created any.
  [[nodiscard]] bool is_worth_it(const compiler::Facts& facts) const {
    return facts.kernels.size() <= (count == 1 ? 2 : 64);
  }
  [[nodiscard]] bool has(size_t position_of_kernel) const { return position_of_kernel % count == index; }

  size_t index = 0;
  size_t count = 1;
};

/// A twin that is being made in the background, or has been.
class Order {
 public:
  using Build = std::shared_ptr<const TwinBuild>;

  /// Such an order comes to nothing if the analysis shows that the twin is of no use, that it has to match the
  /// originals, or that much of it may go unused. So does a part that is dropped, or that has several kernels and
  /// fails.
  struct Ahead {
    Part part;
    std::shared_ptr<programs::SettledAnalysis> analysis;
  };

  struct Details {
    const shadow::Context& context;
    const Device& device;
    std::shared_ptr<compiler::Analysis> analysis;  ///< Unless it is ahead.
    bool is_deep = false;
    std::string only_kernel;
    compiler::GroupSize largest_group{};
    Originals originals;
    std::optional<Ahead> ahead;
    std::set<std::string> kernels;  ///< Of a common twin; empty for all.
    bool may_be_lean = true;        ///< Of a kernel's own twin.
  };

  explicit Order(Details details);
  Order(const Order&) = delete;
  ~Order() { background_->abandon(); }

  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] const std::optional<Part>& part() const { return part_; }
  [[nodiscard]] bool is_done() const { return background_->is_done(); }
  /// Null until it is done, and if it came to nothing.
  [[nodiscard]] Build result() const { return is_done() ? *result_ : nullptr; }
  void expect() const { background_->expect(); }
  /// Null if it came to nothing. If it takes too long, this gives a build that has failed.
  [[nodiscard]] Build wait() const { return background_->wait() ? *result_ : overdue_; }

 private:
  Variant variant_;
  std::optional<Part> part_;
  std::shared_ptr<Build> result_ = std::make_shared<Build>();
  Build overdue_;
  std::shared_ptr<programs::BackgroundBuild> background_;
};

using Orders = std::vector<std::shared_ptr<const Order>>;

/// Whether launches on a GPU may do without a twin from the first on, if their kernel can be proven.
inline bool proofs_come_first(bool is_deep) {
  return config::current().early_proofs && !config::current().nan && !is_deep;
}

/// Whether the source is understood, and has a kernel that is not excluded.
bool has_kernel_to_check(const compiler::Facts* facts);

}  // namespace clsan::twins
