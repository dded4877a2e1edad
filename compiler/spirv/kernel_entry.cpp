#include "compiler/spirv/kernel_entry.h"

#include <algorithm>

#include "compiler/spirv/instructions.h"
#include "device/abi/allocations.h"
#include "device/abi/shadow.h"
#include "device/abi/spirv.h"

namespace clsan::compiler::spirv {
namespace {

TwinKernelInfo describe_kernel(const std::string& name, const FunctionSummary& reached) {
  const bool has_locks = reached.signals;
  const SpaceUse use{.is_synchronised_by_hand = has_locks || (reached.has_fences && reached.has_atomics_or_volatiles),
                     .compares_and_swaps = reached.compares_and_swaps,
                     .has_locks = has_locks};
  TwinKernelInfo info{.name = name,
                      .knows_all_origins = !reached.resolves && !reached.has_unchecked,
                      .sees_all_writes = !reached.has_unseen_writes,
                      .takes_allocations = reached.resolves,
                      .exposes_addresses = reached.exposes_addresses,
                      .global = use,
                      .local = use,
                      .shares = reached.needs_work_group,
                      .lacks_votes = reached.needs_work_group,
                      .may_rely_on_lockstep = reached.has_fences || reached.has_volatiles};
  info.global.finest_access = reached.finest_global;
  info.local.finest_access = reached.finest_local;
  return info;
}

/// SYCL's own reductions let the last group read what the others wrote, and no user could act on that warning.
bool orders_groups_itself(const TwinKernelInfo& kernel) {
  return kernel.global.has_locks && (kernel.name.starts_with("sycl::detail::reduction::") ||
                                     kernel.name.starts_with("sycl::detail::NDRangeReduction"));
}

/// For parallel_for_work_group, DPC++ has all work-items write the same lambda to a local variable.
bool is_shared_lambda(const std::string& variable) { return variable.find("__SYCLKernel") != std::string::npos; }

class KernelEntry {
 public:
  KernelEntry(FunctionEditor& kernel, Provenance& provenance, TwinKernelInfo& info)
      : kernel_(kernel), builder_(kernel.builder), symbols_(kernel.symbols), provenance_(provenance), info_(info) {}

  void add() {
    const Ids variables = local_variables();
    const auto is_local = [&](const Instruction& parameter) {
      return symbols_.is_pointer(parameter.result) && symbols_.space_of(parameter.result) == Space::local;
    };
    const Instructions& parameters = kernel_.definition.function->parameters;
    info_.shares |= !variables.empty() || std::ranges::any_of(parameters, is_local);

    add_words(is_deep_ ? abi::CLSAN_DEEP_STATE_WORDS : abi::CLSAN_STATE_WORDS, kernel_.state);
    code_.call("enter", take(abi::kLogArguments));
    if (is_deep_) {
      const Ids traits{builder_.number(info_.shares), builder_.number(info_.may_rely_on_lockstep)};
      code_.call("enter_deep", take(abi::kShadowArguments) + traits);
      add_exits();
    }
    for (std::size_t index = 0; index < parameters.size(); ++index) add_parameter(parameters[index], index);
    if (info_.takes_allocations) code_.call("keep_allocations", take(std::array{abi::kAllocationsArgument}));
    if (!info_.takes_allocations && (!is_deep_ || variables.empty())) return;
    for (const Id variable : variables) add_local_variable(variable);
    add_table();
  }

 private:
  /// Those of other units are out of the kernel's sight.
  [[nodiscard]] Ids local_variables() const {
    std::set<Id> found;
    for (const Definition* reached : kernel_.context.program.reach({&kernel_.definition})) {
      if (reached->unit != kernel_.definition.unit) continue;
      std::ranges::copy_if(reached->variables, std::inserter(found, found.end()), [&](Id variable) {
        return symbols_.space_of(variable) == Space::local && kernel_.flow.size_of_object(variable) != 0;
      });
    }
    return {found.begin(), found.end()};
  }

  /// Returns a pointer to the first of so many words of private memory.
  Id add_words(std::size_t count, Id result = 0) {
    const Id array =
        kernel_.add_variable(builder_.type(spv::OpTypeArray, {builder_.number_type(), builder_.number(count)}));
    builder_.decorate({array, spv::DecorationAlignment, 16});
    return code_.value(spv::OpInBoundsAccessChain, builder_.state_type(), {array, builder_.number(0)}, result);
  }

  /// Adds a parameter for each of the ABI's declarations. Returns their addresses, values and lanes as numbers.
  Ids take(std::span<const std::string_view> declarations) {
    Ids numbers;
    for (const std::string_view declaration : declarations) {
      const auto has = [&](std::string_view text) { return declaration.find(text) != std::string_view::npos; };
      const Id scalar = has("uint") ? builder_.type(spv::OpTypeInt, {32, 0}) : builder_.number_type();
      if (has("*")) {
        const auto storage = has("local ") ? spv::StorageClassWorkgroup : spv::StorageClassCrossWorkgroup;
        numbers.push_back(
            code_.number(spv::OpConvertPtrToU, {kernel_.add_parameter(builder_.pointer_type(storage, scalar))}));
      } else if (const Word lanes = has("ulong4") ? 4 : has("ulong2") ? 2 : 0) {
        const Id vector = kernel_.add_parameter(builder_.type(spv::OpTypeVector, {scalar, lanes}));
        for (Word lane = 0; lane < lanes; ++lane)
          numbers.push_back(code_.number(spv::OpCompositeExtract, {vector, lane}));
      } else {
        numbers.push_back(kernel_.add_parameter(scalar));
      }
    }
    return numbers;
  }

  /// The part of a mode that is to be ignored.
  Id races_if(bool are_ignored) { return builder_.number(are_ignored ? abi::CLSAN_FINDS_RACES : 0); }

  void add_parameter(const Instruction& parameter, std::size_t index) {
    const spv::Op kind = symbols_[parameter.type].op;
    const bool is_pointer = takes_bounds(parameter, symbols_);
    if (!is_pointer && kind != spv::OpTypeImage && kind != spv::OpTypeSampler) return;
    const Ids extent = take(abi::kExtentArguments);
    const Ids shadow = is_deep_ ? take(abi::kParameterShadowArguments) : Ids{};
    if (!is_pointer) return;
    const bool is_local = symbols_.space_of(parameter.result) == Space::local;
    code_.call("argument", Ids{code_.address_of(parameter.result), builder_.number(index)} + extent);
    if (is_deep_) {
      const Ids plain = builder_.fresh(kernel_.context.bounds_words());
      code_.take_returned_bounds(plain);
      code_.call("shadowed", plain + shadow + Ids{races_if(!is_local && orders_groups_itself(info_))});
    }
    const Ids bounds = provenance_.bounds_of(parameter.result);
    code_.take_returned_bounds(bounds);
    (is_local ? known_local_ : known_global_).push_back(bounds);
  }

  void add_local_variable(Id variable) {
    Ids bounds = provenance_.plain_bounds_of_variable(code_, variable);
    if (is_deep_) {
      std::vector<std::uint32_t>& ends = info_.local_variables;
      const std::uint32_t start = ends.empty() ? 0 : ends.back();
      ends.push_back(start + (kernel_.flow.size_of_object(variable) + 3) / 4 * 4);
      const Id ignored = races_if(is_shared_lambda(kernel_.definition.unit->source_name(variable)));
      code_.call("local_variable", bounds + Ids{builder_.number(start), ignored});
      bounds = builder_.fresh(bounds.size());
      code_.take_returned_bounds(bounds);
    }
    known_local_.push_back(std::move(bounds));
  }

  void add_table() {
    const std::size_t count = known_global_.size() + known_local_.size();
    kernel_.context.most_known = std::max(kernel_.context.most_known, count);
    const Id table =
        add_words(std::max<std::size_t>(count, 1) * (is_deep_ ? abi::CLSAN_DEEP_KNOWN_WORDS : abi::CLSAN_KNOWN_WORDS));
    std::size_t index = 0;
    for (const auto* group : {&known_global_, &known_local_}) {
      for (const Ids& bounds : *group) code_.call_with_table("know", table, Ids{builder_.number(index++)} + bounds);
    }
    code_.call_with_table("keep_table", table, {builder_.number(known_global_.size()), builder_.number(count)});
  }

  void add_exits() {
    for (const Instruction& instruction : kernel_.body()) {
      if (instruction.op != spv::OpReturn) continue;
      kernel_.before(instruction).call("leave");
      if (kernel_.context.needs_joins) kernel_.before(instruction).call("join");
    }
  }

  FunctionEditor& kernel_;
  Builder& builder_;
  const Symbols& symbols_;
  Provenance& provenance_;
  TwinKernelInfo& info_;
  const bool is_deep_ = kernel_.context.twin.is_deep;
  Code code_ = kernel_.entry();
  std::vector<Ids> known_global_;
  std::vector<Ids> known_local_;
};

void require_sub_group_size(const std::string& name, FunctionEditor& kernel) {
  const auto size = kernel.context.request.sub_group_sizes.find(name);
  const Id id = kernel.definition.function->id();
  const auto requires_one = [&](const Instruction& global) {
    return global.op == spv::OpExecutionMode && global[0] == id && global[1] == spv::ExecutionModeSubgroupSize;
  };
  if (size == kernel.context.request.sub_group_sizes.end() ||
      std::ranges::any_of(kernel.definition.unit->module.globals, requires_one)) {
    return;
  }
  kernel.builder.require(spv::CapabilitySubgroupDispatch);
  kernel.builder.add_execution_mode({id, spv::ExecutionModeSubgroupSize, size->second});
}

}  // namespace

TwinKernelInfo add_kernel_entry(const EntryPoint& entry, const FunctionSummary& reached, FunctionEditor& kernel,
                                Provenance& provenance) {
  TwinKernelInfo info = describe_kernel(entry.name, reached);
  KernelEntry(kernel, provenance, info).add();
  require_sub_group_size(entry.name, kernel);
  return info;
}

}  // namespace clsan::compiler::spirv
