#include "capture/format/manifest.h"

#include "capture/format/json_fields.h"

namespace clsan::capture {

template <typename... Names>
constexpr auto listed(Names... names) {
  return std::array{std::string_view{names}...};
}

// These are found by the types of their arguments, so they cannot lie in an unnamed namespace.
static auto names_of(Access) { return listed("read-write", "read-only", "write-only"); }
static auto names_of(Block::Kind) { return listed("buffer", "svm", "pixels"); }
static auto names_of(Argument::Kind) {
  return listed("unset", "value", "local", "null", "object", "pointer", "sampler");
}
static auto names_of(Scalar) {
  return listed("unknown", "pointer", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
                "float16", "float32", "float64");
}

void fields(auto& io, Header& header) {
  io.required("name", header.name);
  io.required("file", header.file);
}

void fields(auto& io, Specialisation& constant) {
  io.required("id", constant.id);
  io.required("value", constant.value);
}

void fields(auto& io, Unit& unit) {
  io.required("source", unit.source);
  io.optional("is_il", unit.is_il);
  io.required("options", unit.options);
  io.optional("include_folders", unit.include_folders);
  io.optional("forced_includes", unit.forced_includes);
  io.optional("headers", unit.headers);
  io.optional("specialisations", unit.specialisations);
}

void fields(auto& io, Program& program) {
  io.required("units", program.units);
  io.optional("link_options", program.link_options);
  io.optional("included_files", program.included_files);
}

void fields(auto& io, Block& block) {
  io.required("kind", block.kind);
  io.required("size", block.size);
  io.required("access", block.access);
  io.optional("data", block.data);
  io.optional("data_offset", block.data_offset);
  io.optional("data_size", block.data_size);
  io.optional("written", block.written);
  io.optional("page_offset", block.page_offset);
  io.optional("address", block.address);
  io.optional("is_fine_grained", block.is_fine_grained);
  io.optional("is_freed", block.is_freed);
}

void fields(auto& io, Image& image) {
  io.required("type", image.type);
  io.required("channel_order", image.channel_order);
  io.required("channel_type", image.channel_type);
  io.required("width", image.width);
  io.optional("height", image.height);
  io.optional("depth", image.depth);
  io.optional("array_size", image.array_size);
  io.optional("row_pitch", image.row_pitch);
}

void fields(auto& io, Object& object) {
  io.required("block", object.block);
  io.required("origin", object.origin);
  io.required("size", object.size);
  io.required("access", object.access);
  io.optional("is_sub_buffer", object.is_sub_buffer);
  io.optional("image", object.image);
}

void fields(auto& io, Sampler& sampler) {
  io.required("normalized_coords", sampler.normalized_coords);
  io.required("addressing_mode", sampler.addressing_mode);
  io.required("filter_mode", sampler.filter_mode);
}

void fields(auto& io, Field& field) {
  io.optional("name", field.name);
  io.required("scalar", field.scalar);
  io.required("lanes", field.lanes);
  io.required("offset", field.offset);
  io.required("size", field.size);
  io.optional("is_normalised", field.is_normalised);
}

void fields(auto& io, View& view) {
  io.required("offset", view.offset);
  io.required("size", view.size);
}

void fields(auto& io, Argument& argument) {
  using enum Argument::Kind;
  io.optional("name", argument.name);
  io.optional("type", argument.type);
  io.required("kind", argument.kind);
  if (argument.kind == value) io.required("value", argument.value);
  if (argument.kind == local) io.required("size", argument.size);
  if (argument.kind == object) io.required("object", argument.object);
  if (argument.kind == pointer) io.required("block", argument.block);
  if (argument.kind == pointer) io.required("offset", argument.offset);
  io.optional("sampler", argument.sampler);
  io.optional("view", argument.view);
  io.optional("element_size", argument.element_size);
  io.optional("fields", argument.fields);
  io.optional("may_write", argument.may_write);
  io.optional("is_recast", argument.is_recast);
}

void fields(auto& io, DeviceIdentity& device) {
  io.required("name", device.name);
  io.required("platform", device.platform);
  io.required("driver", device.driver);
}

void fields(auto& io, Capture& capture) {
  io.required("kernel", capture.kernel);
  io.optional("symbol", capture.symbol);
  io.required("launch", capture.launch);
  io.required("mode", capture.mode);
  io.required("device", capture.device);
  io.required("global_size", capture.global_size);
  io.optional("global_offset", capture.global_offset);
  io.optional("local_size", capture.local_size);
  io.optional("depends_on_order", capture.depends_on_order);
  io.optional("approximates", capture.approximates);
  io.optional("rounds_floats", capture.rounds_floats);
  io.required("program", capture.program);
  io.required("arguments", capture.arguments);
  io.required("objects", capture.objects);
  io.required("blocks", capture.blocks);
}

std::string to_manifest(const Capture& capture) try {
  Json manifest{{"format", "clsan-capture"}, {"version", kFormatVersion}};
  manifest.update(FieldWriter::convert(capture));
  return manifest.dump(2) + '\n';
} catch (const Json::type_error&) {
  throw Error("one of its names, paths or options is not UTF-8");
}

Capture from_manifest(std::string_view text) try {
  // The library copies nested values by recursion.
  constexpr int kDeepest = 32;
  const Json manifest = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw Error("it is nested too deeply");
    return true;
  });
  if (!manifest.contains("format") || manifest["format"] != "clsan-capture")
    throw Error("its format is not clsan-capture");
  std::uint64_t version = 0;
  FieldReader{manifest}.required("version", version);
  if (version == 0) throw Error("there is no version 0");
  if (version > kFormatVersion) {
    throw Error(fmt::format("it has version {}, and this clsan reads up to version {}; use a newer clsan", version,
                            kFormatVersion));
  }
  return FieldReader::read<Capture>(manifest);
} catch (const Json::parse_error& error) {
  throw Error(error.byte > text.size() ? "it is cut off" : fmt::format("it is not JSON at byte {}", error.byte));
} catch (const Json::out_of_range&) {
  throw Error("a number is out of range");
}

}  // namespace clsan::capture
