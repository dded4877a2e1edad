// Text from the capture goes only into string literals, never into names or comments, so it cannot become code.

#include "cli/replay/c_program.h"

#include <fmt/format.h>

#include <algorithm>

namespace clsan::cli {
namespace {

using capture::Argument;
using capture::Block;

constexpr std::string_view kCSupport =
#include "replay/support.c.inc"
    ;

// More data than this stays in its file.
constexpr std::size_t kLargestInProgram = std::size_t{256} << 10U;

std::string literal(std::string_view bytes) {
  constexpr std::size_t kLongestLine = 116;
  std::string text = "\"";
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    const bool may_be_trigraph = byte == '?' && at > 0 && bytes[at - 1] == '?';
    if (byte == '"' || byte == '\\' || byte == '\n' || may_be_trigraph) {
      text += {'\\', byte == '\n' ? 'n' : bytes[at]};
    } else {
      text += byte >= ' ' && byte <= '~' ? std::string{bytes[at]} : fmt::format("\\{:03o}", byte);
    }
    if (at + 1 == bytes.size() || (byte != '\n' && text.size() - line_start < kLongestLine - 8)) continue;
    line_start = text.size();
    text += "\"\n      \"";
  }
  return text + '"';
}

std::string_view flags_text(capture::Access access) {
  return std::array{"CL_MEM_READ_WRITE", "CL_MEM_READ_ONLY", "CL_MEM_WRITE_ONLY"}.at(static_cast<std::size_t>(access));
}

std::string sizes_text(const std::vector<std::size_t>& sizes) {
  return sizes.empty() ? "NULL" : fmt::format("(const size_t[]){{{}}}", fmt::join(sizes, ", "));
}

class CWriter {
 public:
  explicit CWriter(const capture::Capture& saved)
      : saved_(saved), has_svm_(std::ranges::count(saved.blocks, Block::Kind::svm, &Block::kind) > 0) {}

  std::string program(const std::string& folder) {
    write_build();
    write_memory();
    write_launch();
    write_results();
    std::string text = fmt::format(
        "/* One launch of an OpenCL kernel, from a capture of clsan's.\n"
        " * Build it with: cc -g FILE.c -lOpenCL\n"
        " * Its first argument, if any, is part of the name of a device or a platform.{} */\n{}\n"
        "int main(int argc, char** argv) {{\n",
        needs_folder_ ? " The second is the capture's folder." : "", kCSupport);
    if (needs_folder_) {
      text += fmt::format("  const char* folder = argc > 2 ? argv[2] : {};\n", literal(folder));
      text += "  if (chdir(folder) != 0) return perror(folder), 1;\n";
    }
    return text + body_ + "  return 0;\n}\n";
  }

 private:
  template <typename... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    body_ += "  " + fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  std::string loaded(const capture::StoredFile& file, std::uint64_t size, std::uint64_t offset = 0,
                     std::uint64_t page_offset = 0) {
    std::string_view bytes = file.bytes;
    bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    const bool is_inside = bytes.size() <= kLargestInProgram;
    needs_folder_ |= !is_inside;
    return fmt::format("load({}, {}, {}, {}, {}, {})", size, page_offset, offset, bytes.size(),
                       is_inside ? literal(bytes) : "NULL", is_inside ? "NULL" : literal(file.path));
  }

  [[nodiscard]] std::string relocated(const std::string& data, std::uint64_t size) const {
    return has_svm_ ? fmt::format("relocate({}, {}, svm)", data, size) : data;
  }

  void write_source(const std::string& name, const std::string& text) {
    line("const char* {}_text =\n      {};", name, literal(text));
    line("MAKE(cl_program, {0}, clCreateProgramWithSource(context, 1, &{0}_text, NULL, &status));", name);
  }

  void write_unit(const capture::Unit& unit, const std::string& name) {
    const std::size_t size = unit.source.bytes.size();
    if (unit.is_il) {
      line("MAKE(cl_program, {}, clCreateProgramWithIL(context, {}, {}, &status));", name, loaded(unit.source, size),
           size);
    } else {
      write_source(name, unit.source.bytes);
    }
    for (const auto& [id, value] : unit.specialisations)
      line("CHECK(clSetProgramSpecializationConstant({}, {}, {}, {}));", name, id, value.bytes.size(),
           literal(value.bytes));
    std::vector<std::string> headers;
    std::vector<std::string> header_names;
    for (const capture::Header& header : unit.headers) {
      write_source(headers.emplace_back(fmt::format("{}_header{}", name, headers.size())), header.file.bytes);
      header_names.push_back(literal(header.name));
    }
    const std::string given = headers.empty()
                                  ? "0, NULL, NULL"
                                  : fmt::format("{}, (cl_program[]){{{}}}, (const char*[]){{{}}}", headers.size(),
                                                fmt::join(headers, ", "), fmt::join(header_names, ", "));
    if (saved_.program.link_options) {
      line("status = clCompileProgram({}, 1, &device, {}, {}, NULL, NULL);", name, literal(unit.all_options()), given);
    } else {
      line("status = clBuildProgram({}, 1, &device, {}, NULL, NULL);", name, literal(unit.all_options()));
    }
    line("check_build({}, device);", name);
  }

  void write_build() {
    const capture::Program& source = saved_.program;
    needs_folder_ |= !source.included_files.empty();
    line("cl_device_id device = find_device(argc > 1 ? argv[1] : NULL, {});", literal(saved_.device.name));
    line("MAKE(cl_context, context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));");
    line("MAKE(cl_command_queue, queue, clCreateCommandQueue(context, device, 0, &status));\n");
    std::vector<std::string> parts;
    for (const capture::Unit& unit : source.units)
      write_unit(unit, parts.emplace_back(source.link_options ? fmt::format("part{}", parts.size()) : "program"));
    if (source.link_options) {
      line(
          "cl_program program = clLinkProgram(context, 1, &device, {}, {}, (cl_program[]){{{}}}, NULL, NULL, &status);",
          literal(*source.link_options), parts.size(), fmt::join(parts, ", "));
      line("check_build(program, device);");
    }
    line("MAKE(cl_kernel, kernel, clCreateKernel(program, {}, &status));\n",
         literal(saved_.symbol.empty() ? saved_.kernel : saved_.symbol));
  }

  void write_memory() {
    std::string table;
    for (std::size_t index = 0; index < saved_.blocks.size(); ++index) {
      const Block& block = saved_.blocks[index];
      if (block.kind != Block::Kind::svm) continue;
      line("char* block{} = clSVMAlloc(context, {}, {}, 0);", index, flags_text(block.access), block.size);
      table += fmt::format("{{{:#x}, {}, block{}}}, ", static_cast<std::uint64_t>(block.address), block.size, index);
      if (!block.is_freed) svm_pointers_.push_back(fmt::format("block{}", index));
    }
    if (has_svm_) line("const struct shared svm[] = {{{}{{0, 0, NULL}}}};", table);
    for (std::size_t index = 0; index < saved_.blocks.size(); ++index) write_block(saved_.blocks[index], index);
    for (std::size_t index = 0; index < saved_.objects.size(); ++index) write_object(saved_.objects[index], index);
    body_ += '\n';
  }

  void write_block(const Block& block, std::size_t index) {
    if (block.is_freed) return line("clSVMFree(context, block{});", index);
    line("char* data{} = {};", index,
         relocated(loaded(block.data, block.size, block.data_offset, block.page_offset.value_or(0)), block.size));
    if (block.kind == Block::Kind::svm) {
      line("CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, block{0}, data{0}, {1}, 0, NULL, NULL));", index, block.size);
    } else if (block.kind == Block::Kind::buffer) {
      line("MAKE(cl_mem, block{0}, clCreateBuffer(context, {1} | {2}, {3}, data{0}, &status));", index,
           flags_text(block.access), block.page_offset ? "CL_MEM_USE_HOST_PTR" : "CL_MEM_COPY_HOST_PTR", block.size);
    }
  }

  void write_object(const capture::Object& object, std::size_t index) {
    const Block::Kind kind = saved_.blocks[object.block].kind;
    const std::string_view flags = flags_text(object.access);
    if (kind == Block::Kind::svm) {
      line("MAKE(cl_mem, buffer{}, clCreateBuffer(context, {} | CL_MEM_USE_HOST_PTR, {}, block{} + {}, &status));",
           index, flags, object.size, object.block, object.origin);
    } else if (object.is_sub_buffer) {
      line("const cl_buffer_region region{} = {{{}, {}}};", index, object.origin, object.size);
      line(
          "MAKE(cl_mem, buffer{0}, clCreateSubBuffer(block{1}, {2}, CL_BUFFER_CREATE_TYPE_REGION, &region{0}, "
          "&status));",
          index, object.block, flags);
    } else if (kind == Block::Kind::buffer) {
      line("cl_mem buffer{} = block{};", index, object.block);
    }
    if (!object.image) return;
    const capture::Image& image = *object.image;
    const bool has_pixels = kind == Block::Kind::pixels;
    line("const cl_image_format format{} = {{{:#x}, {:#x}}};", index, image.channel_order, image.channel_type);
    line("cl_image_desc shape{} = {{.image_type = {:#x}, .image_width = {}, .image_height = {}, .image_depth = {},",
         index, image.type, image.width, image.height, image.depth);
    line("    .image_array_size = {}, .image_row_pitch = {}}};", image.array_size,
         image.height > 1 ? image.row_pitch : 0);
    if (!has_pixels) line("shape{0}.buffer = buffer{0};", index);
    line("MAKE(cl_mem, image{0}, clCreateImage(context, {1}{2}, &format{0}, &shape{0}, {3}, &status));", index, flags,
         has_pixels ? " | CL_MEM_COPY_HOST_PTR" : "", has_pixels ? fmt::format("data{}", object.block) : "NULL");
  }

  void write_argument(const Argument& argument, std::size_t index) {
    const auto set = [&](const auto& size, const std::string& value) {
      line("CHECK(clSetKernelArg(kernel, {}, {}, {}));", index, size, value);
    };
    const std::size_t size = argument.value.bytes.size();
    switch (argument.kind) {
      case Argument::Kind::unset:
        return;
      case Argument::Kind::value:
        return set(size, has_svm_ ? relocated(loaded({.bytes = argument.value.bytes}, size), size)
                                  : literal(argument.value.bytes));
      case Argument::Kind::local:
        return set(argument.size, "NULL");
      case Argument::Kind::null:
        return set("sizeof(cl_mem)", "NULL");
      case Argument::Kind::object:
        return set("sizeof(cl_mem)",
                   fmt::format("&{}{}", saved_.objects[argument.object].image ? "image" : "buffer", argument.object));
      case Argument::Kind::pointer:
        return line("CHECK(clSetKernelArgSVMPointer(kernel, {}, block{} + {}));", index, argument.block,
                    argument.offset);
      case Argument::Kind::sampler:
        line("MAKE(cl_sampler, sampler{}, clCreateSampler(context, {:d}, {:#x}, {:#x}, &status));", index,
             argument.sampler->normalized_coords, argument.sampler->addressing_mode, argument.sampler->filter_mode);
        return set("sizeof(cl_sampler)", fmt::format("&sampler{}", index));
    }
  }

  void write_launch() {
    for (std::size_t index = 0; index < saved_.arguments.size(); ++index)
      write_argument(saved_.arguments[index], index);
    if (!svm_pointers_.empty()) {
      line("void* reached[] = {{{}}};", fmt::join(svm_pointers_, ", "));
      line("clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof reached, reached);");
    }
    line("status = clEnqueueNDRangeKernel(queue, kernel, {}, {}, {}, {}, 0, NULL, NULL);", saved_.global_size.size(),
         sizes_text(saved_.global_offset), sizes_text(saved_.global_size), sizes_text(saved_.local_size));
    line("check(\"clEnqueueNDRangeKernel\");");
    line("CHECK(clFinish(queue));\n");
  }

  void write_results() {
    for (std::size_t index = 0; index < saved_.arguments.size(); ++index) {
      const Argument& argument = saved_.arguments[index];
      const capture::Object* object =
          argument.kind == Argument::Kind::object ? &saved_.objects[argument.object] : nullptr;
      if (!argument.may_write || (!object && argument.kind != Argument::Kind::pointer)) continue;
      const std::uint64_t block = object ? object->block : argument.block;
      const std::uint64_t size = object ? object->size : saved_.blocks[block].size;
      if (saved_.blocks[block].is_freed) continue;
      line("char* result{} = load({}, 0, 0, 0, NULL, NULL);", index, size);
      if (!object) {
        line("CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, result{}, block{}, {}, 0, NULL, NULL));", index, block, size);
      } else if (saved_.blocks[block].kind == Block::Kind::pixels) {
        line("const size_t first{0}[3] = {{0}}, extent{0}[] = {{{1}}};", index,
             fmt::join(object->image->region(), ", "));
        line(
            "CHECK(clEnqueueReadImage(queue, image{0}, CL_TRUE, first{1}, extent{1}, 0, 0, result{1}, 0, NULL, NULL));",
            argument.object, index);
      } else {
        line("CHECK(clEnqueueReadBuffer(queue, buffer{}, CL_TRUE, 0, {}, result{}, 0, NULL, NULL));", argument.object,
             size, index);
      }
      line("show({}, result{}, {});",
           literal(argument.name.empty() ? fmt::format("argument {}", index) : argument.name), index, size);
    }
  }

  const capture::Capture& saved_;
  bool has_svm_;
  bool needs_folder_ = false;
  std::vector<std::string> svm_pointers_;
  std::string body_;
};

}  // namespace

std::string c_program(const capture::Capture& saved, const std::string& folder) {
  return CWriter{saved}.program(folder);
}

}  // namespace clsan::cli
