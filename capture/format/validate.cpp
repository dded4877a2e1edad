#include "capture/format/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "driver/image_format.h"
#include "support/option_words.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

template <typename... Values>
void demand(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
  if (!holds) throw Error(fmt::format(complaint, std::forward<Values>(values)...));
}

bool lies_in(std::uint64_t offset, std::uint64_t size, std::uint64_t begin, std::uint64_t length) {
  return offset >= begin && offset - begin <= length && size <= length - (offset - begin);
}

void validate_path(const std::string& text) {
  const std::filesystem::path path{text};
  demand(!text.empty() && path.is_relative() && std::ranges::count(path, "..") == 0,
         "the path {} leaves the capture's folder", quote(text));
  demand(text.find('\0') == std::string::npos, "the path {} has a zero byte", quote(text));
}

/// It goes into the options of a build, where it must stay one word.
void validate_path_in_options(const std::string& path) {
  validate_path(path);
  demand(path.find_first_of("\"'\\\t\n\v\f\r") == std::string::npos, "the include path {} has a quote or a line break",
         quote(path));
}

void validate_options(const std::string& options) {
  for (const OptionWord& word : option_words(options)) {
    const auto begins_word = [&](std::string_view flag) { return word.text.starts_with(flag); };
    demand(std::ranges::none_of(std::array{"-I", "-i", "--include", "--imacros", "@"}, begins_word),
           "the option {} names a path, which belongs in include_folders or forced_includes", quote(word.text));
  }
}

void validate_program(const Program& program) {
  demand(program.link_options ? !program.units.empty() : program.units.size() == 1,
         "the program needs one unit, or several with link_options");
  validate_options(program.link_options.value_or(""));
  for (const Unit& unit : program.units) {
    validate_options(unit.options);
    std::ranges::for_each(unit.include_folders, validate_path_in_options);
    std::ranges::for_each(unit.forced_includes, validate_path_in_options);
    // Some drivers write each header to a file of its name.
    for (const Header& header : unit.headers) validate_path(header.name);
  }
}

void validate_block(const Block& block, std::size_t index) {
  constexpr std::uint64_t kPage = 4096;
  demand(block.size > 0 && lies_in(block.data_offset, block.data_size, 0, block.size),
         "the data of block {} does not lie in it", index);
  demand(block.data.path.empty() == (block.data_size == 0), "block {} needs both data and data_size", index);
  demand(block.page_offset.value_or(0) < kPage, "the page_offset of block {} is not below {}", index, kPage);
  const bool is_svm = block.kind == Block::Kind::svm;
  demand(is_svm ? block.address != Address{} : !block.is_freed, "block {} is not of its kind", index);
  demand(block.kind == Block::Kind::buffer || block.is_freed || block.data_size == block.size,
         "the data of block {} does not fill it", index);
}

void validate_object(const Capture& capture, const Object& object, std::size_t index) {
  demand(object.block < capture.blocks.size(), "object {} names no block", index);
  const Block& block = capture.blocks[object.block];
  demand(object.size > 0 && lies_in(object.origin, object.size, block.data_offset, block.data_size),
         "object {} does not lie in the data of its block", index);
  const bool is_whole = block.kind == Block::Kind::pixels ||
                        (block.kind == Block::Kind::buffer && !object.is_sub_buffer && !object.image);
  demand(!is_whole || object.size == block.size, "object {} is neither all of its block nor a sub-buffer", index);
  if (block.kind != Block::Kind::pixels) return;
  demand(object.image.has_value(), "object {} lies in pixels, and is no image", index);
  std::uint64_t bytes = pixel_size({object.image->channel_order, object.image->channel_type});
  bool overflows = false;
  for (const std::size_t extent : object.image->region()) overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
  demand(!overflows && bytes == block.size, "the format and extent of object {} do not give its size", index);
}

void validate_argument(const Capture& capture, const Argument& argument, std::size_t index) {
  using enum Argument::Kind;
  demand(argument.kind != object || argument.object < capture.objects.size(), "argument {} names no object", index);
  demand(argument.kind != pointer ||
             (argument.block < capture.blocks.size() && capture.blocks[argument.block].kind == Block::Kind::svm),
         "argument {} names no block of SVM", index);
  demand(argument.kind != sampler || argument.sampler, "argument {} lacks its sampler", index);
  for (const Field& field : argument.fields) {
    demand(field.lanes > 0 && lies_in(field.offset, field.size, 0, argument.element_size),
           "a field of argument {} does not lie in its element", index);
  }
}

}  // namespace

void validate(const Capture& capture) {
  for_each_file(capture, [](const StoredFile& file) { validate_path(file.path); });
  validate_program(capture.program);
  const std::size_t dimensions = capture.global_size.size();
  demand(dimensions >= 1 && dimensions <= 3, "global_size needs 1 to 3 numbers");
  for (const auto* sizes : {&capture.global_offset, &capture.local_size})
    demand(sizes->empty() || sizes->size() == dimensions, "the sizes differ in their dimensions");
  for (std::size_t index = 0; index < capture.blocks.size(); ++index) validate_block(capture.blocks[index], index);
  for (std::size_t index = 0; index < capture.objects.size(); ++index)
    validate_object(capture, capture.objects[index], index);
  for (std::size_t index = 0; index < capture.arguments.size(); ++index)
    validate_argument(capture, capture.arguments[index], index);
}

}  // namespace clsan::capture
