#include "shadow/signature.h"

#include <algorithm>
#include <array>

#include "driver/dispatch.h"

namespace clsan::shadow {
namespace {

using ParameterKind = Parameter::Kind;
using enum Number::Class;

constexpr std::array<std::pair<std::string_view, Number>, 11> kScalars{{
    {"char", {signed_integer, 1}},
    {"uchar", {unsigned_integer, 1}},
    {"short", {signed_integer, 2}},
    {"ushort", {unsigned_integer, 2}},
    {"int", {signed_integer, 4}},
    {"uint", {unsigned_integer, 4}},
    {"long", {signed_integer, 8}},
    {"ulong", {unsigned_integer, 8}},
    {"half", {floating, 2}},
    {"float", {floating, 4}},
    {"double", {floating, 8}},
}};

// PoCL renames built-in functions with macros, which also catch kernels and parameters called `length` or `step`.
std::string as_written(const std::string& name) {
  constexpr std::string_view kPrefix = "_cl_";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name;
}

ParameterKind what_it_takes(cl_kernel kernel, cl_uint index, std::string_view type) {
  const auto ask = [&]<typename Value>(Value, cl_kernel_arg_info name) {
    return query<Value>(driver().clGetKernelArgInfo, kernel, index, name);
  };
  if (ask(cl_bitfield{}, CL_KERNEL_ARG_TYPE_QUALIFIER) & CL_KERNEL_ARG_TYPE_PIPE) return ParameterKind::pipe;
  if (type == "sampler_t") return ParameterKind::sampler;
  if (type.ends_with('*')) {
    switch (ask(cl_uint{}, CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
      case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return ParameterKind::global;
      case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return ParameterKind::constant;
      case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return ParameterKind::local;
      default:
        return ParameterKind::unknown;
    }
  }
  const cl_uint access = ask(cl_uint{}, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  if (access != 0 && access != CL_KERNEL_ARG_ACCESS_NONE) return ParameterKind::image;
  if (ask(cl_uint{}, CL_KERNEL_ARG_ADDRESS_QUALIFIER) != CL_KERNEL_ARG_ADDRESS_PRIVATE) return ParameterKind::unknown;
  return Number::named(type) ? ParameterKind::value : ParameterKind::opaque;
}

Parameter ask_for_parameter(cl_kernel kernel, cl_uint index) {
  const auto info = driver().clGetKernelArgInfo;
  Parameter parameter;
  parameter.type = query_text(info, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (parameter.type.empty()) return parameter;
  parameter.name = as_written(query_text(info, kernel, index, CL_KERNEL_ARG_NAME));
  parameter.kind = what_it_takes(kernel, index, parameter.type);
  if (parameter.type.ends_with('*')) parameter.type.pop_back();
  parameter.number = Number::named(parameter.type);
  if (parameter.number) parameter.size = parameter.number->size();
  parameter.is_const =
      (query<cl_bitfield>(info, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER) & CL_KERNEL_ARG_TYPE_CONST) != 0;
  parameter.is_write_only =
      query<cl_uint>(info, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  // A cast can take `const` away, but not `constant`.
  parameter.may_write = parameter.kind == ParameterKind::global || parameter.kind == ParameterKind::unknown;
  return parameter;
}

/// For a binary without argument information, Intel's GPU driver makes some up. Its types, such as `__opaque_ptr;8`,
/// are none that a source could name, and the names and qualifiers that come with them are guesses too.
bool is_invented(const Parameter& parameter) { return parameter.type.find(';') != std::string::npos; }

ParameterKind kind_from(compiler::ParameterFacts::Kind kind) {
  constexpr std::array kSame{ParameterKind::value, ParameterKind::global, ParameterKind::constant,
                             ParameterKind::local, ParameterKind::image,  ParameterKind::sampler,
                             ParameterKind::pipe,  ParameterKind::opaque};
  return kSame.at(static_cast<size_t>(kind));
}

bool agrees(const Parameter& told, const compiler::ParameterFacts& read) {
  const bool same_sort =
      told.kind == ParameterKind::unknown || told.kind == ParameterKind::opaque || told.kind == kind_from(read.kind);
  return same_sort && (told.name.empty() || told.name == read.name) && (!told.number || told.size == read.size);
}

/// A driver has to guess the names and the pointers' types in IL, as clsan does.
bool agrees_on_il(const Parameter& told, const compiler::ParameterFacts& read) {
  return agrees({.kind = told.kind}, read);
}

}  // namespace

std::optional<Number> Number::named(std::string_view type) {
  static constexpr std::array<std::pair<std::string_view, size_t>, 6> kLanes{
      {{"", 1}, {"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}, {"16", 16}}};
  for (const auto& [name, scalar] : kScalars) {
    for (const auto& [suffix, count] : kLanes) {
      if (type.starts_with(name) && type.substr(name.size()) == suffix)
        return Number{scalar.of, scalar.lane_size, count};
    }
  }
  return std::nullopt;
}

std::string Number::name() const {
  const auto* scalar = std::ranges::find_if(
      kScalars, [&](const auto& each) { return each.second.of == of && each.second.lane_size == lane_size; });
  return std::string{scalar->first} + (lanes > 1 ? std::to_string(lanes) : "");
}

std::shared_ptr<Signature> ask_driver_for_signature(cl_kernel kernel, std::string name) {
  static constinit std::atomic<std::uint32_t> serials{0};
  auto signature = std::make_shared<Signature>();
  signature->serial = serials++;
  signature->name = as_written(name);
  signature->symbol = std::move(name);
  const auto count = query<cl_uint>(driver().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) signature->parameters.push_back(ask_for_parameter(kernel, index));
  if (std::ranges::any_of(signature->parameters, is_invented)) signature->parameters.assign(count, {});
  return signature;
}

bool add_facts(Signature& signature, const std::shared_ptr<const compiler::Facts>& facts) {
  const auto kernel = std::ranges::find_if(facts->kernels, [&](const compiler::KernelFacts& each) {
    return each.symbol.empty() ? each.name == signature.name : each.symbol == signature.symbol;
  });
  if (!facts->errors.empty() || kernel == facts->kernels.end() ||
      !std::ranges::equal(signature.parameters, kernel->parameters, kernel->symbol.empty() ? agrees : agrees_on_il)) {
    return false;
  }
  signature.name = kernel->name;
  signature.source = facts;
  signature.facts = &*kernel;
  signature.lists_all_accesses = kernel->lists_all_accesses;
  signature.lists_possible_accesses = kernel->lists_possible_accesses;
  signature.has_state = kernel->has_state;
  signature.uses_sub_groups = kernel->uses_sub_groups;
  std::ranges::transform(kernel->parameters, signature.parameters.begin(), [](const compiler::ParameterFacts& read) {
    return Parameter{.kind = kind_from(read.kind),
                     .name = read.name,
                     .type = read.type,
                     .number = Number::named(read.built_in),
                     .size = read.size,
                     .is_const = read.is_const,
                     .is_write_only = read.image_access == compiler::ParameterFacts::ImageAccess::write_only,
                     .may_write = read.may_write && kind_from(read.kind) == ParameterKind::global,
                     .facts = &read};
  });
  return true;
}

}  // namespace clsan::shadow
