#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/tool/analysis/call_graph.h"

namespace clsan::compiler {

/// Which of a unit's structs lie in arrays, as arithmetic on pointers to them shows:
///
///     global Bucket* mine = buckets + get_global_id(0);
///
/// The next Bucket follows `mine` at once, so an array at its end cannot be meant to run on.
class StructArrays {
 public:
  StructArrays(const std::vector<const clang::FunctionDecl*>& functions, const CallGraph& calls);

  /// Whether each kernel that reaches the function, which goes by its link_name, steps through such structs in
  /// this type's address space.
  [[nodiscard]] bool has_neighbours(clang::QualType type, const std::string& function) const;

 private:
  using Step = std::pair<clang::LangAS, std::string>;  ///< Where the structs lie, and the function that shows it.

  std::map<const clang::RecordDecl*, std::set<Step>> steps_;
  std::vector<std::set<std::string>> reached_;  ///< By each kernel.
};

}  // namespace clsan::compiler
