#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

namespace clsan::compiler {

/// What may depend on what, without regard to the order of statements. A node stands for a value, the contents of a
/// variable, or whether some code runs.
class DependenceGraph {
 public:
  using Node = std::uint32_t;

  /// Whatever is the same in every launch. It never depends on anything.
  static constexpr Node kFixed = 0;

  Node add() {
    causes_.emplace_back();
    return static_cast<Node>(causes_.size() - 1);
  }

  void depend(Node node, Node cause) {
    if (node != kFixed && cause != kFixed && node != cause) causes_[node].push_back(cause);
  }

  /// A node that depends on both.
  Node join(Node one, Node other) {
    if (one == kFixed || one == other) return other;
    if (other == kFixed) return one;
    const Node both = add();
    causes_[both] = {one, other};
    return both;
  }

  /// These nodes and all that they depend on, however indirectly.
  [[nodiscard]] llvm::BitVector causes_of(llvm::ArrayRef<Node> nodes) const {
    llvm::BitVector found(causes_.size());
    for (std::vector<Node> next = nodes; !next.empty();) {
      const Node node = next.back();
      next.pop_back();
      if (found[node]) continue;
      found.set(node);
      next.insert(next.end(), causes_[node].begin(), causes_[node].end());
    }
    return found;
  }

 private:
  std::vector<llvm::SmallVector<Node, 2>> causes_{1};
};

}  // namespace clsan::compiler
