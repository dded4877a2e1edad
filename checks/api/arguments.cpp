#include "checks/api/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "programs/struct_layouts.h"
#include "shadow/describe.h"

namespace clsan::api {
namespace {

using report::Kind;
using shadow::MemoryType;
using shadow::Parameter;
using ParameterKind = Parameter::Kind;

struct Mismatch {
  Kind kind;
  cl_int status;
  std::string given;
  std::string hint;
};

std::string with_article(std::string_view noun) {
  return fmt::format("{} {}", noun.starts_with('i') ? "an" : "a", noun);
}

std::string described(const ArgumentValue& passed) {
  if (passed.object) return with_article(shadow::noun_for(*passed.object));
  return passed.has_value ? "a value of " + counted(passed.size, "byte")
                          : fmt::format("a null value with size {}, which asks for local memory", passed.size);
}

std::string size_hint(const Parameter& parameter, size_t size) {
  if (!parameter.number) return "give the host's type the same members, sizes and padding as the kernel's.";
  const shadow::Number& number = *parameter.number;
  std::string_view cause;
  if (number.lanes == 3 && size == 3 * number.lane_size) {
    cause = " A vector of three is as large as one of four.";
  } else if (number.lanes == 1 && number.lane_size == 4 && size == 8) {
    cause = number.of == shadow::Number::Class::floating ? " A double, or a Python float, takes 8."
                                                         : " A size_t or a long takes 8.";
  }
  return fmt::format("pass a variable that takes {}, such as a cl_{}.{}", counted(parameter.size, "byte"),
                     number.name(), cause);
}

std::optional<Mismatch> as_value(const Parameter& parameter, const ArgumentValue& passed) {
  if (!passed.has_value)
    return Mismatch{Kind::arg_kind, CL_INVALID_ARG_VALUE, described(passed), "pass the value's address."};
  if (parameter.size == 0 || parameter.size == passed.size) return std::nullopt;
  if (passed.object && passed.size == sizeof(cl_mem)) {
    return Mismatch{Kind::arg_kind, CL_INVALID_ARG_SIZE, described(passed),
                    "check the order of the arguments, or declare the parameter as a global pointer."};
  }
  return Mismatch{Kind::arg_size, CL_INVALID_ARG_SIZE,
                  fmt::format("{} where it takes {}", counted(passed.size, "byte"), parameter.size),
                  size_hint(parameter, passed.size)};
}

std::optional<Mismatch> as_local(const ArgumentValue& passed) {
  if (passed.has_value) {
    return Mismatch{Kind::arg_kind, CL_INVALID_ARG_VALUE, described(passed),
                    "local memory has no host object. Pass its size in bytes and a null value."};
  }
  if (passed.size > 0 || passed.may_be_empty) return std::nullopt;
  return Mismatch{Kind::arg_size, CL_INVALID_ARG_SIZE, "0 bytes of local memory",
                  "ask for at least one element. Only OpenCL 3.1 and later allow a size of 0."};
}

bool is_right_object(const Parameter& parameter, const shadow::Object& object) {
  const auto* memory = dynamic_cast<const shadow::Memory*>(&object);
  if (!memory) return parameter.kind == ParameterKind::sampler;
  if (memory->is_image()) return parameter.kind == ParameterKind::image;
  return memory->memory_type == MemoryType::pipe ? parameter.kind == ParameterKind::pipe : parameter.takes_buffer();
}

std::optional<Mismatch> as_object(const Parameter& parameter, const ArgumentValue& passed) {
  const bool is_sampler = parameter.kind == ParameterKind::sampler;
  const std::string_view type = is_sampler ? "cl_sampler" : "cl_mem";
  const bool right_size = passed.size == sizeof(cl_mem);
  if (passed.object && is_right_object(parameter, *passed.object)) {
    if (right_size) return std::nullopt;
    return Mismatch{Kind::arg_size, CL_INVALID_ARG_SIZE, fmt::format("{} with size {}", described(passed), passed.size),
                    fmt::format("the size is that of the handle, sizeof({}), and not that of the data.", type)};
  }
  const bool is_null = !passed.has_value || passed.is_null_handle;
  if (right_size && !passed.object && (is_null ? parameter.takes_buffer() : passed.may_be_unseen_object)) {
    return std::nullopt;
  }
  const cl_int wrong_object = is_sampler ? CL_INVALID_SAMPLER : CL_INVALID_MEM_OBJECT;
  std::string given = described(passed);
  if (right_size && !passed.object) given = is_null ? "null" : fmt::format("8 bytes that are no {}", type);
  return Mismatch{
      Kind::arg_kind, right_size ? wrong_object : CL_INVALID_ARG_SIZE, given,
      fmt::format("pass the address of a {} of the right sort, and check the order of the arguments.", type)};
}

Refusal refusal(const shadow::Signature& signature, std::uint32_t index, const Mismatch& mismatch) {
  report::Finding finding = shadow::about_argument(mismatch.kind, signature, index);
  finding.message = fmt::format("Kernel {} declares {} as {}, but it was given {}.", signature.name,
                                shadow::argument_label(signature, index),
                                shadow::declaration_of(signature.parameters[index]), mismatch.given);
  finding.hint = mismatch.hint;
  return {std::move(finding), mismatch.status};
}

}  // namespace

std::optional<Refusal> argument_index(const shadow::Signature& signature, std::uint32_t index) {
  const size_t count = signature.parameters.size();
  if (index < count) return std::nullopt;
  report::Finding finding = shadow::about_argument(Kind::arg_kind, signature, index);
  finding.message =
      fmt::format("Kernel {} has {}, so there is no argument {}.", signature.name, counted(count, "parameter"), index);
  finding.hint = "arguments count from 0. Check that this is the intended kernel.";
  return Refusal{std::move(finding), CL_INVALID_ARG_INDEX};
}

std::optional<Refusal> argument_fits(const shadow::Signature& signature, std::uint32_t index,
                                     const ArgumentValue& passed) {
  const Parameter& parameter = signature.parameters[index];
  std::optional<Mismatch> mismatch;
  switch (parameter.kind) {
    case ParameterKind::unknown:
    case ParameterKind::opaque:
      break;
    case ParameterKind::value:
      mismatch = as_value(parameter, passed);
      break;
    case ParameterKind::local:
      mismatch = as_local(passed);
      break;
    default:
      mismatch = as_object(parameter, passed);
  }
  if (!mismatch) return std::nullopt;
  Refusal refused = refusal(signature, index, *mismatch);
  if (mismatch->kind == Kind::arg_size && parameter.kind == ParameterKind::value && parameter.facts &&
      parameter.facts->layout) {
    const compiler::Layout& layout = *parameter.facts->layout;
    auto host = programs::host_match(layout, report::Stack::capture());
    // A struct of another size is not what was passed.
    if (host && host->layout.size != passed.size) host.reset();
    refused.finding.details = programs::layout_table(layout, host);
  }
  return refused;
}

std::optional<Refusal> svm_argument_fits(const shadow::Signature& signature, std::uint32_t index, bool is_shared) {
  const Parameter& parameter = signature.parameters[index];
  if (parameter.kind == ParameterKind::unknown || (parameter.takes_buffer() && is_shared)) return std::nullopt;
  if (!parameter.takes_buffer()) {
    return refusal(signature, index,
                   {Kind::arg_kind, CL_INVALID_ARG_VALUE, "an SVM pointer",
                    "only global and constant pointers take SVM. Use clSetKernelArg, or check the index."});
  }
  return refusal(signature, index,
                 {Kind::arg_kind, CL_INVALID_ARG_VALUE, "a pointer to memory that is not SVM",
                  "pass the pointer that clSVMAlloc returned: not its address, a cl_mem or host memory."});
}

std::optional<report::Finding> argument_refused(const shadow::Signature& signature, std::uint32_t index,
                                                const ArgumentValue& passed, cl_int status) {
  const bool is_size = status == CL_INVALID_ARG_SIZE;
  if (!is_size && status != CL_INVALID_ARG_VALUE && status != CL_INVALID_MEM_OBJECT && status != CL_INVALID_SAMPLER) {
    return std::nullopt;
  }
  const Parameter& parameter = signature.parameters[index];
  report::Finding finding = shadow::about_argument(is_size ? Kind::arg_size : Kind::arg_kind, signature, index);
  finding.message = fmt::format("The driver refused {} for {} of kernel {}{}.", described(passed),
                                shadow::argument_label(signature, index), signature.name,
                                parameter.type.empty() ? "" : ", declared as " + shadow::declaration_of(parameter));
  finding.hint = is_size ? "the size must be exactly that of the parameter's type on the device."
                         : "check the order of the arguments, and that an image's flags allow the kernel's access.";
  return finding;
}

report::Finding argument_unset(const shadow::Kernel& kernel, std::uint32_t index) {
  report::Finding finding = shadow::about_argument(Kind::arg_unset, *kernel.signature, index);
  finding.message = fmt::format("Kernel {} was enqueued with {} never set.", kernel.signature->name,
                                shadow::argument_label(*kernel.signature, index));
  finding.hint = "each kernel object has its own arguments. Check which one clSetKernelArg got, and what it returned.";
  finding.stacks = {shadow::creation_of(kernel)};
  return finding;
}

std::optional<report::Finding> misaligned_pointer(const shadow::Kernel& kernel, std::uint32_t index) {
  const shadow::Parameter& parameter = kernel.signature->parameters[index];
  const shadow::Argument& argument = kernel.arguments->list[index];
  const compiler::ParameterFacts* facts = parameter.facts;
  if (!argument.memory() || !parameter.number || !facts || facts->is_recast || facts->accesses.empty())
    return std::nullopt;
  const size_t alignment = parameter.number->size();
  if ((argument.memory()->address + argument.offset) % alignment == 0) return std::nullopt;
  report::Finding finding = shadow::about_argument(Kind::misaligned_access, *kernel.signature, index);
  finding.offset = argument.offset;
  finding.message = fmt::format(
      "The pointer for {} is at byte {} of its allocation, and every {} must lie at a multiple of {} bytes.",
      shadow::argument_label(*kernel.signature, index), argument.offset, parameter.type, alignment);
  finding.hint = "pass an aligned pointer, or declare a pointer to one lane and use vloadn and vstoren.";
  finding.stacks = {shadow::creation_of(*argument.memory())};
  return finding;
}

std::optional<report::Finding> image_against_flags(const shadow::Kernel& kernel, std::uint32_t index) {
  using enum compiler::ParameterFacts::ImageAccess;
  const compiler::ParameterFacts* facts = kernel.signature->parameters[index].facts;
  const shadow::Memory* image = kernel.arguments->list[index].memory();
  if (!facts || !image || facts->image_access == none) return std::nullopt;
  const bool writes = facts->image_access != read_only && (image->flags & CL_MEM_READ_ONLY);
  if (!writes && !(facts->image_access != write_only && (image->flags & CL_MEM_WRITE_ONLY))) return std::nullopt;
  report::Finding finding =
      shadow::about_argument(writes ? Kind::readonly_write : Kind::writeonly_read, *kernel.signature, index);
  if (!writes) finding.severity = report::Severity::warning;
  finding.message =
      fmt::format("Kernel {} declares that it {} {}, whose image was created with {}.", kernel.signature->name,
                  writes ? "writes to" : "reads from", shadow::argument_label(*kernel.signature, index),
                  writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
  finding.hint = "the flag says what kernels do, not the host. Use CL_MEM_READ_WRITE, or check the arguments' order.";
  finding.stacks = {shadow::creation_of(*image)};
  return finding;
}

std::optional<report::Finding> handle_as_number(const shadow::Kernel& kernel, std::uint32_t index,
                                                const shadow::Memory& memory) {
  const auto is_that_memory = [&](const shadow::Argument& argument) { return argument.memory() == &memory; };
  if (std::ranges::any_of(kernel.arguments->list, is_that_memory)) return std::nullopt;
  report::Finding finding =
      refusal(*kernel.signature, index,
              {Kind::arg_kind, CL_SUCCESS,
               fmt::format("a number that equals the handle of {} of {}", with_article(shadow::noun_for(memory)),
                           counted(memory.size, "byte")),
               "a handle means nothing on the device. Declare a global pointer, or check the order of the arguments."})
          .finding;
  finding.severity = report::Severity::warning;
  finding.stacks = {shadow::creation_of(memory)};
  finding.needs_program = true;
  return finding;
}

}  // namespace clsan::api
