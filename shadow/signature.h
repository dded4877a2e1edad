#pragma once

#include <CL/cl.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/protocol/facts.h"
#include "report/scope.h"
#include "shadow/state.h"

namespace clsan::shadow {

/// A built-in scalar or vector type.
struct Number {
  enum class Class : std::uint8_t { signed_integer, unsigned_integer, floating };

  static std::optional<Number> named(std::string_view type);
  [[nodiscard]] std::string name() const;
  [[nodiscard]] size_t size() const { return lane_size * (lanes == 3 ? 4 : lanes); }

  Class of = Class::signed_integer;
  size_t lane_size = 0;
  size_t lanes = 1;
};

struct Parameter {
  /// `opaque` is passed by value under a name that hides what it is, and may be a sampler or a device queue.
  enum class Kind : std::uint8_t { unknown, opaque, value, global, constant, local, image, sampler, pipe };

  [[nodiscard]] bool takes_buffer() const { return kind == Kind::global || kind == Kind::constant; }

  Kind kind = Kind::unknown;
  std::string name;
  std::string type;  ///< Of the value, or of what the pointer points to.
  std::optional<Number> number;
  size_t size = 0;  ///< Of `type`; 0 when unknown.
  bool is_const = false;
  bool is_write_only = false;  ///< Of an image.
  bool may_write = true;
  const compiler::ParameterFacts* facts = nullptr;  ///< Null when the source is not understood.
};

class ProgramSource;

/// What is known of a kernel function. All kernel objects for it share one.
struct Signature : Stateful<8> {
  [[nodiscard]] bool is_provable() const { return lists_all_accesses || lists_possible_accesses; }

  std::string name;
  std::string symbol;  ///< What the driver calls it.
  std::vector<Parameter> parameters;
  std::shared_ptr<const compiler::Facts> source;  ///< Owns the parameters' facts.
  const compiler::KernelFacts* facts = nullptr;   ///< In `source`, if there is one.
  std::shared_ptr<const ProgramSource> program;   ///< What `source` was read from.
  bool lists_all_accesses = false;                ///< See compiler::KernelFacts, as for the next three.
  bool lists_possible_accesses = false;
  bool has_state = false;
  bool uses_sub_groups = false;
  std::uint32_t serial = 0;                        ///< Signatures are numbered as they are made.
  mutable std::atomic<std::uint64_t> launches{0};  ///< Since the scope last changed.
  mutable report::OncePerScope met_scope;
};

std::shared_ptr<Signature> ask_driver_for_signature(cl_kernel kernel, std::string name);

/// Completes the signature from the source, unless the source lacks the kernel or the driver contradicts it.
bool add_facts(Signature& signature, const std::shared_ptr<const compiler::Facts>& facts);

}  // namespace clsan::shadow
