#pragma once

#include "checks/twins/log.h"
#include "report/finding.h"

namespace clsan::twins {

/// What a twin checked an access against.
struct AccessObject {
  explicit AccessObject(const FaultRecord& access);

  /// "element 3 of cells (argument 0), at byte 12".
  [[nodiscard]] std::string place(std::int64_t offset, const compiler::Site& site) const;

  std::optional<std::uint32_t> argument;
  const shadow::Memory* memory = nullptr;
  std::shared_ptr<const shadow::UsableRange> range;  ///< Null unless a pool or a view limits that memory.
  std::size_t usable_size = 0;                       ///< Of that memory.
  std::string label = "a null pointer";
  bool is_null = false;
  bool is_freed = false;
  bool is_declared = false;
  bool is_local_variable = false;  ///< As opposed to an array.
};

/// A finding with the access's kernel, argument, place, work-item, launch and stacks.
report::Finding about_access(report::Kind kind, const FaultRecord& access, const AccessObject& object);

/// Ends the finding's details with the launch's sizes and arguments.
void add_launch(report::Finding& finding, const FaultRecord& access);

/// "launch 3", or "launches that were all alike".
std::string launch_of(const FaultRecord& access);

/// Makes the finding name and quote a second place.
void place_other_at(report::Finding& finding, const compiler::Position& position, const FaultRecord& access);

}  // namespace clsan::twins
