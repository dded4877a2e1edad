#include "capture/format/capture.h"

#include <CL/cl.h>

#include <algorithm>

namespace clsan::capture {

std::string Unit::all_options() const {
  std::string all = options;
  const auto add = [&](std::string_view flag, const std::string& path) {
    const std::string_view marks = path.find(' ') == std::string::npos ? "" : "\"";
    all.append(all.empty() ? "" : " ").append(flag).append(marks).append(path).append(marks);
  };
  for (const std::string& folder : include_folders) add("-I ", folder);
  for (const std::string& file : forced_includes) add("-include ", file);
  return all;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> Block::unwritten() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> runs;
  for (std::uint64_t byte = 0; byte < data_size && !written.bytes.empty(); ++byte) {
    const auto bits = static_cast<unsigned char>(written.bytes[byte / 8]);
    if (bits == 0xFF) byte |= 7U;
    if (bits >> byte % 8 & 1U) continue;
    if (runs.empty() || runs.back().first + runs.back().second != data_offset + byte)
      runs.emplace_back(data_offset + byte, 0);
    ++runs.back().second;
  }
  return runs;
}

std::array<std::size_t, 3> Image::region() const {
  const auto at_least_one = [](std::uint64_t extent) { return std::max<std::size_t>(extent, 1); };
  return {width, at_least_one(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? array_size : height),
          at_least_one(type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? array_size : depth)};
}

std::uint64_t size_of(Scalar scalar) {
  // In the order of Scalar. Unknown data and pointers count in bytes.
  constexpr auto kSizes = std::to_array<std::uint64_t>({1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8});
  return kSizes.at(static_cast<std::size_t>(scalar));
}

}  // namespace clsan::capture
