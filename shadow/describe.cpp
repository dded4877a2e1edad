#include "shadow/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "compiler/protocol/quotation.h"
#include "shadow/program_source.h"

namespace clsan::shadow {
namespace {

using ParameterKind = Parameter::Kind;

template <typename Value>
Value read_as(std::string_view bytes) {
  Value value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string lane_of(const Number& number, std::string_view bytes) {
  const auto bits = read_as<std::uint64_t>(bytes);
  const size_t unused_bits = 64 - 8 * number.lane_size;
  if (number.of == Number::Class::unsigned_integer) return fmt::to_string(bits);
  if (number.of == Number::Class::signed_integer) {
    return fmt::to_string(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
  }
  if (number.lane_size == sizeof(float)) return fmt::to_string(read_as<float>(bytes));
  if (number.lane_size == sizeof(double)) return fmt::to_string(read_as<double>(bytes));
  return fmt::format("{:#06x}", bits);
}

std::string hexadecimal(std::string_view bytes) {
  constexpr size_t kShown = 32;
  std::string text;
  for (const char byte : bytes.substr(0, kShown)) {
    text += fmt::format("{}{:02x}", text.empty() ? "" : " ", static_cast<unsigned char>(byte));
  }
  return bytes.size() > kShown ? text + " ..." : text;
}

std::string number_in(const std::optional<Number>& number, std::string_view bytes) {
  if (!number || bytes.size() < number->lanes * number->lane_size) return "bytes " + hexadecimal(bytes);
  std::vector<std::string> lanes;
  lanes.reserve(number->lanes);
  for (size_t lane = 0; lane < number->lanes; ++lane) {
    lanes.push_back(lane_of(*number, bytes.substr(lane * number->lane_size, number->lane_size)));
  }
  return lanes.size() == 1 ? lanes[0] : fmt::format("({})", fmt::join(lanes, ", "));
}

void describe_launch(const Launch& launch, std::string_view title, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("{}: {}.", title, sizes_of(launch.geometry)));
  const auto& parameters = launch.signature->parameters;
  for (std::uint32_t index = 0; index < parameters.size(); ++index) {
    lines.push_back(fmt::format("  {} = {}", argument_label(*launch.signature, index),
                                value_of(parameters[index], launch.arguments->list[index])));
  }
}

}  // namespace

std::string_view noun_for(const Object& object) {
  constexpr std::array kMemory{"buffer", "sub-buffer", "image", "pipe", "SVM allocation"};
  constexpr std::array kOthers{"context", "command queue", "", "sampler", "program", "kernel", "event", ""};
  constexpr std::array kUsm{"", "USM host allocation", "USM device allocation", "USM shared allocation"};
  if (const auto* memory = dynamic_cast<const Memory*>(&object)) {
    if (memory->usm != Usm::none) return kUsm.at(static_cast<size_t>(memory->usm));
    return kMemory.at(static_cast<size_t>(memory->memory_type));
  }
  return kOthers.at(static_cast<size_t>(object.type));
}

std::string_view article_for(const Memory& memory) {
  return memory.is_image() || (memory.memory_type == MemoryType::svm && memory.usm == Usm::none) ? "an" : "a";
}

std::string argument_label(const Signature& signature, std::uint32_t index) {
  const bool named = index < signature.parameters.size() && !signature.parameters[index].name.empty();
  return named ? fmt::format("{} (argument {})", signature.parameters[index].name, index)
               : fmt::format("argument {}", index);
}

std::string declaration_of(const Parameter& parameter) {
  const std::string_view qualifier = parameter.is_const ? "const " : "";
  switch (parameter.kind) {
    case ParameterKind::global:
      return fmt::format("global {}{}*", qualifier, parameter.type);
    case ParameterKind::local:
      return fmt::format("local {}{}*", qualifier, parameter.type);
    case ParameterKind::constant:
      return fmt::format("constant {}*", parameter.type);
    case ParameterKind::pipe:
      return "pipe " + parameter.type;
    default:
      return parameter.type;
  }
}

std::string value_of(const Parameter& parameter, const Argument& argument) {
  if (argument.range) return describe_range(*argument.memory(), *argument.range);
  if (const Memory* memory = argument.memory()) {
    std::string text = fmt::format("{} of {}", noun_and_name(*memory), counted(memory->size, "byte"));
    if (parameter.takes_buffer() && parameter.size > 0) {
      text += fmt::format(" ({} {})", memory->size / parameter.size, parameter.type);
    }
    if (argument.offset == 0) return text;
    return fmt::format("byte {} of {} {}", static_cast<std::int64_t>(argument.offset), article_for(*memory), text);
  }
  switch (argument.kind) {
    case Argument::Kind::value:
      return number_in(parameter.number, argument.bytes);
    case Argument::Kind::local:
      return counted(argument.size, "byte") + " of local memory";
    case Argument::Kind::null:
      return "null";
    case Argument::Kind::unset:
      return "unset";
    default:
      return argument.object ? std::string{noun_for(*argument.object)} : "unknown to clsan";
  }
}

std::string extent(const std::array<size_t, 3>& sizes, cl_uint dimensions) {
  return fmt::format("{}", fmt::join(std::span{sizes}.first(std::min<size_t>(dimensions, sizes.size())), " x "));
}

std::string sizes_of(const Geometry& geometry) {
  std::string text = "global size " + extent(geometry.global, geometry.dimensions);
  if (geometry.has_local) text += ", local size " + extent(geometry.local, geometry.dimensions);
  if (geometry.offset != decltype(geometry.offset){})
    text += ", offset " + extent(geometry.offset, geometry.dimensions);
  return text;
}

std::string launches_of(const LaunchRange& run) {
  if (run.is_one_launch()) return fmt::format("launch {}", run.first->number);
  // Threads that share a queue may reach it in another order than they took their numbers.
  const auto [first, last] = std::minmax({run.first->number, run.last->last_number.load()});
  return fmt::format("one of its launches from {} to {}", first, last);
}

std::vector<std::string> describe(const LaunchRange& run) {
  std::vector<std::string> lines;
  const auto title = [](const Launch& launch) {
    const std::uint64_t last = launch.last_number;
    return launch.number == last ? fmt::format("Launch {}", last)
                                 : fmt::format("Launches {} to {}", launch.number, last);
  };
  describe_launch(*run.first, title(*run.first), lines);
  if (run.last != run.first) describe_launch(*run.last, title(*run.last), lines);
  return lines;
}

std::string byte_range(std::int64_t first, std::int64_t last) {
  return first == last ? fmt::format("byte {}", first) : fmt::format("bytes {} to {}", first, last);
}

std::string bytes_of(const ChangedBytes& changed) {
  const auto length = static_cast<size_t>(changed.last - changed.first + 1);
  const std::string text =
      hexadecimal({reinterpret_cast<const char*>(changed.bytes.data()), std::min(length, changed.bytes.size())});
  return length > changed.bytes.size() ? text + " ..." : text;
}

report::Finding about_argument(report::Kind kind, const Signature& signature, std::uint32_t index) {
  report::Finding finding{.kind = kind, .kernel = signature.name, .arg_index = index};
  if (index < signature.parameters.size() && !signature.parameters[index].name.empty()) {
    finding.arg_name = signature.parameters[index].name;
  }
  return finding;
}

void place_at(report::Finding& finding, const compiler::Position& position, const ProgramSource* program) {
  if (position.line == 0) return;
  if (!position.file.empty()) finding.file = position.file;
  finding.line = position.line;
  if (position.column != 0) finding.column = position.column;
  finding.source_line = compiler::line_of(position);
  finding.underlined = position.length;
  if (!position.function.empty()) finding.function = position.function;
  finding.ignored_kinds = position.ignored_kinds;
  if (!program) return;
  finding.surroundings = program->around(position);
  finding.program_created_at = program->created_at();
}

report::LabelledStack creation_of(const Object& object) {
  return {fmt::format("{} created at", noun_and_name(object)), object.created_at};
}

}  // namespace clsan::shadow
