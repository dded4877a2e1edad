#include "capture/replay/launch.h"

#include <cstdlib>

#include "capture/format/folder.h"

namespace clsan::capture {

Capture enter_capture(const std::filesystem::path& folder) {
  Capture capture = read_folder(folder);
  std::filesystem::current_path(folder);
  // NVIDIA's cache of builds does not notice that an included file has been edited.
  if (!capture.program.included_files.empty()) ::setenv("CUDA_CACHE_DISABLE", "1", 0);
  return capture;
}

void enqueue_launch(const Session& session, cl_kernel kernel, const Capture& capture) {
  const auto or_null = [](const std::vector<std::size_t>& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
  check_status(clEnqueueNDRangeKernel(session.queue, kernel, capture.global_size.size(), or_null(capture.global_offset),
                                      capture.global_size.data(), or_null(capture.local_size), 0, nullptr, nullptr),
               "clEnqueueNDRangeKernel");
}

}  // namespace clsan::capture
