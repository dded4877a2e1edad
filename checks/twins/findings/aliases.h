#pragma once

#include <vector>

#include "checks/twins/findings/record.h"

/// Arguments that share memory share cells, and a cell does not say through which of them it was used. So the record
/// of a race has the argument of whichever access came second.
namespace clsan::twins {

/// The other arguments that lead to the byte of a race, with the one that points nearest to it first.
std::vector<std::uint32_t> aliases_at(const FaultRecord& race);

/// Moves a race from an argument that the kernel only reads to an alias that it may write.
void attribute_to_writer(FaultRecord& race);

/// Whether two faults of one launch are in one object, or in arguments that overlap.
bool are_in_same_memory(const FaultRecord& one, const FaultRecord& other);

}  // namespace clsan::twins
