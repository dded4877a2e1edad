#include "checks/twins/repeats/shape.h"

#include <algorithm>
#include <cstring>

#include "checks/twins/repeats/version.h"
#include "shadow/tolerated_views.h"

namespace clsan::twins {
namespace {

void add_words(Shape& shape, auto... numbers) {
  const std::array words{static_cast<std::uint64_t>(numbers)...};
  shape.arguments.append(reinterpret_cast<const char*>(words.data()), sizeof words);
}

void add_scalar(Shape& shape, const std::string& bytes, std::uint64_t bits) {
  if (bits == compiler::Obliviousness::kAllBits) {
    shape.arguments += bytes;
    return;
  }
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  add_words(shape, value & bits);
}

void add_pointer(ShapedLaunch& launch, const shadow::Argument& argument, const shadow::Parameter& parameter) {
  const shadow::Memory& memory = *argument.memory();
  auto whole = shadow::whole_of(std::static_pointer_cast<shadow::Memory>(argument.object));
  auto operand = std::ranges::find(launch.operands, whole, &Operand::whole);
  if (operand == launch.operands.end()) operand = launch.operands.insert(operand, {whole, initialisation_of(*whole)});
  operand->may_be_written |= parameter.may_write;

  const auto begin = static_cast<std::int64_t>(argument.usable_origin());
  const shadow::Span usable{begin, begin + static_cast<std::int64_t>(argument.usable().size())};
  add_words(launch.shape, operand - launch.operands.begin(), whole->size, memory.origin + argument.offset, usable.begin,
            usable.end, memory.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY));
  if (!parameter.facts || parameter.facts->may_read)
    launch.reads_only_written_bytes &= operand->initialisation.written.covers(usable);
  launch.words += usable.size() / sizeof(cl_uint);
}

/// False if the contents may not be the same throughout the launch.
bool add_contents(ShapedLaunch& launch, const shadow::Memory& whole) {
  const auto is_written = [&](const Operand& each) { return each.whole.get() == &whole && each.may_be_written; };
  const auto version = std::ranges::any_of(launch.operands, is_written) ? std::nullopt : version_of(whole);
  if (version) add_words(launch.shape, version->of_buffer, version->of_context);
  return version.has_value();
}

}  // namespace

std::optional<ShapedLaunch> shape_of(const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                                     const compiler::Obliviousness& oblivious) {
  using Kind = shadow::Argument::Kind;
  // The driver may choose other groups for another twin.
  if (oblivious.depends_on_groups && !geometry.has_local) return std::nullopt;
  if (config::current().perform_bad_accesses || shadow::performs_bad_accesses(*kernel.arguments)) return std::nullopt;
  ShapedLaunch launch{.shape = {geometry, report::current_scope()}};
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const shadow::Argument& argument = kernel.arguments->list[index];
    const shadow::Parameter& parameter = kernel.signature->parameters[index];
    add_words(launch.shape, argument.kind, argument.size);
    if (const auto scalar = oblivious.scalars.find(index); scalar != oblivious.scalars.end()) {
      add_scalar(launch.shape, argument.bytes, scalar->second);
    } else if (parameter.takes_buffer() && argument.kind != Kind::null) {
      if (!argument.memory()) return std::nullopt;
      add_pointer(launch, argument, parameter);
    }
  }
  for (const std::uint32_t index : oblivious.buffers) {
    const shadow::Memory* memory = kernel.arguments->list.at(index).memory();
    if (memory && !add_contents(launch, memory->whole())) return std::nullopt;
  }
  return launch;
}

}  // namespace clsan::twins
