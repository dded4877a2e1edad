#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/protocol/twin.h"

namespace clsan::compiler {

/// What following the pointers of a function has found.
struct FunctionSummary {
  void add(const FunctionSummary& other);
  void describe(TwinKernelInfo& kernel) const;

  bool relies_on_group = false;  ///< An index is proven to be in range only for groups up to the promised size.
  bool has_unchecked_accesses = false;
  bool resolves = false;  ///< It looks up pointers by their values.
  bool resolves_in_global = false;
  bool exposes_addresses = false;
  bool has_unlisted_locals = false;  ///< Local variables that no look-up finds, as in a kernel that is also called.
  bool checks_arrays = false;        ///< It has an index into an array that is not proven.
  bool asks_local_id = false;
};

/// A summary for each function, by its link_name. A kernel's is the sum over all the functions that it reaches.
template <class Summary>
class Summaries {
 public:
  Summary& operator[](const std::string& function) { return by_name_[function]; }

  [[nodiscard]] Summary sum(const std::set<std::string>& functions) const {
    Summary all;
    for (const std::string& function : functions) {
      if (const auto found = by_name_.find(function); found != by_name_.end()) all.add(found->second);
    }
    return all;
  }

  [[nodiscard]] Summary sum() const {
    Summary all;
    for (const auto& [function, summary] : by_name_) all.add(summary);
    return all;
  }

 private:
  std::map<std::string, Summary> by_name_;
};

}  // namespace clsan::compiler
