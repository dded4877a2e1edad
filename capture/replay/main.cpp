// clsan-replay runs a capture. It is an ordinary OpenCL program, which knows the layer only through clsan.h.
//   clsan-replay run FOLDER DEVICE        runs the launch once; `clsan replay` starts this under the layer
//   clsan-replay compare FOLDER OPTIONS   prints a Verdict; the layer starts this for compare-with

#include <clsan.h>
#include <sys/prctl.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "capture/replay/build.h"
#include "capture/replay/compare.h"
#include "capture/replay/device_memory.h"
#include "capture/replay/launch.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

constexpr int kLaunchFailed = 1;
constexpr int kCannotReplay = 2;

int replay(const Capture& capture, const std::string& device) {
  Session session{choose_device({device}, capture.device)};
  if (session.device.identity != capture.device) {
    std::cerr << "clsan: replaying on " << quote(session.device.identity.name) << " a launch from "
              << quote(capture.device.name) << '\n';
  }
  cl_kernel kernel = build_kernel(session, capture, {});
  DeviceMemory memory{session, capture};
  try {
    memory.bind(kernel);
    enqueue_launch(session, kernel, capture);
    check_status(clFinish(session.queue), "clFinish");
  } catch (const Error& error) {
    // A finding has explained it, and sets the status.
    if (clsan_count(CLSAN_ERROR) > 0) return 0;
    std::cerr << "clsan: the launch failed: " << error.what() << '\n';
    return kLaunchFailed;
  }
  return 0;
}

int run_tool(const std::vector<std::string>& words) try {
  if (words.size() == 3 && words[0] == "run") return replay(enter_capture(words[1]), words[2]);
  if (words.size() != 3 || words[0] != "compare") throw Error("clsan-replay is a part of clsan; run 'clsan replay'");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::cout << encode(compare(enter_capture(words[1]), config::parse(words[2])));
  return 0;
} catch (const BuildFailure& failure) {
  std::cerr << "clsan: cannot replay: " << failure.what() << '\n';
  std::istringstream log{failure.log};
  for (std::string line; std::getline(log, line);) std::cerr << "  " << printable(line) << '\n';
  return kCannotReplay;
} catch (const std::exception& error) {
  std::cerr << "clsan: " << error.what() << '\n';
  return kCannotReplay;
}

}  // namespace
}  // namespace clsan::capture

int main(int argc, char** argv) { return clsan::capture::run_tool({argv + 1, argv + argc}); }
