#include "capture/record/launch_copy.h"

#include "capture/format/folder.h"
#include "capture/record/sources.h"

namespace clsan::capture {

std::uint64_t LaunchCopy::write_to(const std::filesystem::path& target) {
  capture.program = portable_program(analysis->self_contained());
  write_folder(capture, target);
  std::uint64_t written = 0;
  for_each_file(capture, [&](const StoredFile& file) { written += file.bytes.size(); });
  capture.program = {};
  return written;
}

}  // namespace clsan::capture
