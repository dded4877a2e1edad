#include "compiler/spirv/twin_context.h"

#include <algorithm>
#include <sstream>

#include "compiler/protocol/quotation.h"
#include "device/abi/faults.h"
#include "device/abi/spirv.h"
#include "support/file.h"
#include "support/text.h"

namespace clsan::compiler::spirv {
namespace {

constexpr std::size_t kLargestQuotedFile = std::size_t{16} << 20U;

std::vector<std::string> lines_in(const std::string& path) {
  std::vector<std::string> lines;
  try {
    const auto file = File::open_regular(path);
    std::string text = file ? file->read(kLargestQuotedFile) : "";
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line.substr(0, line.find('\r')));
  } catch (const std::system_error&) {
    // The report then has the line's number without its text.
  }
  return lines;
}

Declared::Space declared_space(Space space) {
  if (space == Space::local) return Declared::Space::local_memory;
  if (space == Space::constant) return Declared::Space::constant_memory;
  return space == Space::global ? Declared::Space::global_memory : Declared::Space::private_memory;
}

}  // namespace

void FunctionSummary::add(const FunctionSummary& other) {
  using Summary = FunctionSummary;
  for (const auto flag : {&Summary::resolves, &Summary::has_unchecked, &Summary::has_unseen_writes,
                          &Summary::exposes_addresses, &Summary::moves_blocks, &Summary::needs_work_group,
                          &Summary::has_sub_group_barriers, &Summary::compares_and_swaps, &Summary::signals,
                          &Summary::has_fences, &Summary::has_atomics_or_volatiles, &Summary::has_volatiles}) {
    this->*flag |= other.*flag;
  }
  finest_global = std::min(finest_global, other.finest_global);
  finest_local = std::min(finest_local, other.finest_local);
}

TwinContext::TwinContext(const TwinRequest& its_request, const Program& its_program)
    : request(its_request), program(its_program), twin{.is_deep = request.is_deep()} {
  for (const EntryPoint& kernel : program.kernels) {
    if (!request.kernels.empty() && !request.kernels.contains(kernel.name)) continue;
    kernels.push_back(&kernel);
    reached.push_back(kernel.definition);
  }
  if (kernels.empty()) throw Unreadable("its SPIR-V has no such kernel");
  reached = program.reach(std::move(reached));
  needs_joins = !request.is_for_gpu && (twin.is_deep || std::ranges::any_of(reached, &Definition::needs_work_group));
  find_users_calls();
}

// Each function goes from no place to one and then to several, so this ends.
void TwinContext::find_users_calls() {
  for (std::vector<const Definition*> pending = reached; !pending.empty();) {
    const Definition& caller = *pending.back();
    pending.pop_back();
    for (const Instruction& call : caller.function->body) {
      const Definition* callee =
          call.op == spv::OpFunctionCall ? program.definition_of(*caller.unit, call[0]) : nullptr;
      if (!callee) continue;
      UnitPlace at{caller.unit, caller.unit->debug.places[call.place]};
      if (at.place.is_in_library || at.place.line == 0) {
        if (!called_at_.contains(&caller)) continue;
        at = called_at_[&caller];
      }
      const auto [known, is_new] = called_at_.try_emplace(callee, at);
      if (!is_new && (known->second == at || !known->second.unit)) continue;
      if (!is_new) known->second = {};
      pending.push_back(callee);
    }
  }
}

Position TwinContext::position_at(const UnitPlace& where) {
  const auto& [unit, place] = where;
  if (place.line == 0) return {};
  Position position{.file = unit->debug.files[place.file], .line = place.line, .column = place.column};
  if (!lines_.contains(position.file)) lines_[position.file] = lines_in(position.file);
  const std::vector<std::string>& lines = lines_[position.file];
  const auto [first, most_bytes] = quoted_part(place.column);
  if (place.line <= lines.size() && first < lines[place.line - 1].size()) {
    position.text = lines[place.line - 1].substr(first, most_bytes);
    position.length = place.column == 0 ? 0 : 1;
  }
  return position;
}

std::uint32_t TwinContext::add_site(Site site, const Definition& in, const Instruction& instruction, Id pointer) {
  if (twin.is_deep && twin.sites.size() == abi::kMostOtherSites) throw Unreadable("it has more than 65,000 accesses");
  const std::vector<Place>& places = in.unit->debug.places;
  UnitPlace at{in.unit, places[instruction.place]};
  // An optimiser leaves no line to an access that stands for those of several.
  if (at.place.line == 0 && pointer != 0) at.place = places[in.unit->symbols[pointer].place];
  const auto call = called_at_.find(&in);
  if (at.place.is_in_library && call != called_at_.end() && call->second.unit) at = call->second;
  site.position = position_at(at);
  twin.sites.push_back(std::move(site));
  return twin.sites.size() - 1;
}

std::uint32_t TwinContext::object_of(const ParsedUnit& unit, Id variable) {
  const auto [known, is_new] =
      objects_.try_emplace({&unit, variable}, abi::CLSAN_FIRST_DECLARED + twin.declared.size());
  if (!is_new) return known->second;
  if (!abi::clsan_is_declared(known->second)) throw Unreadable("it has more than 28,000 variables to check");
  const std::string name = unit.source_name(variable);
  const bool is_array = unit.symbols[unit.symbols.pointee_of(variable)].op == spv::OpTypeArray;
  twin.declared.push_back({.name = name.empty() ? "%" + std::to_string(variable) : name,
                           .kind = is_array ? Declared::Kind::array : Declared::Kind::variable,
                           .space = declared_space(unit.symbols.space_of(variable)),
                           .size = unit.flow.size_of_object(variable)});
  return known->second;
}

std::size_t TwinContext::bounds_words() const {
  return twin.is_deep ? abi::CLSAN_DEEP_BOUNDS_WORDS : abi::CLSAN_BOUNDS_WORDS;
}

}  // namespace clsan::compiler::spirv
