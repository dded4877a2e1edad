#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

/// One launch with all its inputs. docs/capture-format.md describes each field, under the name that manifest.cpp gives
/// it. Captures are stored data, so a field never changes its meaning.
namespace clsan::capture {

/// Why a launch cannot be captured, read or run. The text is ready to show.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file in the capture's folder. The manifest has only its path.
struct StoredFile {
  bool operator==(const StoredFile&) const = default;

  std::string path;  ///< Empty if there is no such file.
  std::string bytes;
};

/// The manifest has these in hexadecimal.
struct RawBytes {
  bool operator==(const RawBytes&) const = default;

  std::string bytes;
};

enum class Address : std::uint64_t {};
enum class Access : std::uint8_t { read_write, read_only, write_only };

struct Header {
  std::string name;
  StoredFile file;
};

struct Specialisation {
  std::uint32_t id = 0;
  RawBytes value;
};

/// One clBuildProgram or clCompileProgram.
struct Unit {
  /// With the include folders and forced includes, for a build in the capture's folder.
  [[nodiscard]] std::string all_options() const;

  StoredFile source;
  bool is_il = false;
  std::string options;
  std::vector<std::string> include_folders;
  std::vector<std::string> forced_includes;
  std::vector<Header> headers;
  std::vector<Specialisation> specialisations;
};

struct Program {
  std::vector<Unit> units;
  std::optional<std::string> link_options;  ///< Absent if its one unit was built and not linked.
  std::vector<StoredFile> included_files;
};

/// Memory that no other block shares: a buffer with its sub-buffers, an SVM or USM allocation, or an image's pixels.
struct Block {
  enum class Kind : std::uint8_t { buffer, svm, pixels };

  /// The runs of its bytes that nothing had written, each as an offset and a size.
  [[nodiscard]] std::vector<std::pair<std::uint64_t, std::uint64_t>> unwritten() const;

  Kind kind = Kind::buffer;
  std::uint64_t size = 0;
  Access access = Access::read_write;
  std::uint64_t data_offset = 0;  ///< The launch was given nothing outside the data, which counts as zeros.
  std::uint64_t data_size = 0;
  StoredFile data;
  StoredFile written;                        ///< A bit for each byte of the data. Without it, all are written.
  std::optional<std::uint64_t> page_offset;  ///< Of the host's pointer, with CL_MEM_USE_HOST_PTR.
  Address address{};                         ///< Of SVM, as are the next two.
  bool is_fine_grained = false;
  bool is_freed = false;
};

/// All its numbers are OpenCL's own, as in cl_image_format and cl_image_desc.
struct Image {
  /// Its extent as clEnqueueReadImage takes it.
  [[nodiscard]] std::array<std::size_t, 3> region() const;

  std::uint32_t type = 0;
  std::uint32_t channel_order = 0;
  std::uint32_t channel_type = 0;
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint64_t depth = 0;
  std::uint64_t array_size = 0;
  std::uint64_t row_pitch = 0;  ///< Only if it was made from a buffer.
};

/// A cl_mem. Arguments that were given the same one name the same object.
struct Object {
  std::uint64_t block = 0;
  std::uint64_t origin = 0;
  std::uint64_t size = 0;
  Access access = Access::read_write;
  bool is_sub_buffer = false;
  std::optional<Image> image;
};

struct Sampler {
  bool normalized_coords = false;
  std::uint32_t addressing_mode = 0;
  std::uint32_t filter_mode = 0;
};

enum class Scalar : std::uint8_t {
  unknown,
  pointer,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
};

std::uint64_t size_of(Scalar scalar);
inline bool is_floating(Scalar scalar) { return scalar >= Scalar::float16; }

/// Part of an element: a scalar, a vector or an array of either. What no field covers is padding.
struct Field {
  std::string name;
  Scalar scalar = Scalar::unknown;
  std::uint64_t lanes = 1;  ///< A vector of 3 takes the room of 4.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_normalised = false;  ///< It is an image's channel, to which the device rounds a float.
};

/// The bytes that the kernel may use through an argument, counted from where that points.
struct View {
  std::int64_t offset = 0;
  std::uint64_t size = 0;
};

struct Argument {
  enum class Kind : std::uint8_t { unset, value, local, null, object, pointer, sampler };

  Kind kind = Kind::unset;
  RawBytes value;
  std::uint64_t size = 0;  ///< Of local memory.
  std::uint64_t object = 0;
  std::uint64_t block = 0;  ///< Of a pointer, as is the next.
  std::int64_t offset = 0;
  std::optional<Sampler> sampler;
  std::optional<View> view;

  // What is known of the parameter. Only a comparison needs it.
  std::string name;
  std::string type;
  std::uint64_t element_size = 0;
  std::vector<Field> fields;
  bool may_write = false;
  bool is_recast = false;
};

struct DeviceIdentity {
  bool operator==(const DeviceIdentity&) const = default;

  std::string name;
  std::string platform;
  std::string driver;
};

struct Capture {
  std::string kernel;
  std::string symbol;  ///< What the driver calls a kernel in IL.
  std::uint64_t launch = 0;
  std::string mode;
  DeviceIdentity device;
  std::vector<std::size_t> global_size;
  std::vector<std::size_t> global_offset;  ///< Empty for none, as is the next.
  std::vector<std::size_t> local_size;
  Program program;
  std::deque<Block> blocks;  ///< The driver may be filling one while another is added.
  std::vector<Object> objects;
  std::vector<Argument> arguments;
  bool depends_on_order = false;  ///< See compiler::KernelFacts, as for the next two.
  bool approximates = false;
  bool rounds_floats = false;
};

/// Calls `visit` with each StoredFile that the capture has.
template <typename MaybeConstCapture, typename Visit>
void for_each_file(MaybeConstCapture& capture, Visit visit) {
  for (auto& unit : capture.program.units) {
    visit(unit.source);
    for (auto& header : unit.headers) visit(header.file);
  }
  for (auto& file : capture.program.included_files) visit(file);
  for (auto& block : capture.blocks) {
    if (!block.data.path.empty()) visit(block.data);
    if (!block.written.path.empty()) visit(block.written);
  }
}

}  // namespace clsan::capture
