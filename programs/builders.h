#pragma once

#include <cstdint>
#include <optional>

#include "compiler/protocol/builder.h"
#include "driver/device.h"
#include "programs/build_turn.h"

/// NVIDIA's driver compiles one program at a time in a process, and holds up launches meanwhile. So clsan's own builds
/// go to *builders*, which are processes with a context of their own. docs/internals/threads.md has the rules.
namespace clsan::programs {

/// How many builders a device may have. It does not depend on the machine's load, so neither do the twins.
int most_builders(const Device& device);

/// The earlier ones get a builder first.
enum class Purpose : std::uint8_t {
  probe,
  common_twin,
  part_ahead,
  faster_twin,
  spare_part,  ///< Its kernels need it only if their proofs fail, so no builder is started for it.
};

/// Waits for a builder and its result. Nothing means that the caller is to build in its own process, because that is
/// quicker or the builder has failed. Throws BuildAbandoned. The turn is the caller's, if it has taken one.
std::optional<compiler::BuiltProgram> ask_builder(const Device& device, const compiler::BuildRequest& request,
                                                  Purpose purpose, const BuildTurn* turn = nullptr);

/// Encloses a build in this process, by the program or by clsan.
class BuildInPlace {
 public:
  BuildInPlace();
  BuildInPlace(const BuildInPlace&) = delete;
  ~BuildInPlace();
};

/// Ends all builders and starts no more, so that their memory on the device is free. Tells whether there were any.
bool dismiss_builders() noexcept;

}  // namespace clsan::programs
