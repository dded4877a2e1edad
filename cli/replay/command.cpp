#include "cli/replay/command.h"

#include <fcntl.h>

#include <filesystem>

#include "capture/format/folder.h"
#include "capture/format/verdict.h"
#include "cli/failure.h"
#include "cli/replay/c_program.h"
#include "cli/run/command.h"
#include "cli/run/layer_list.h"
#include "support/file.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

void write_c_file(const std::string& path, const std::string& text) try {
  File(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)).write(text);
} catch (const std::system_error& cause) {
  throw Failure("cannot write " + quote(path) + ": " + cause.code().message());
}

}  // namespace

Ending execute(const ReplayCapture& request) {
  config::Options options = request.options;
  {
    // This refuses a damaged capture before the logs are emptied.
    const auto saved = capture::read_folder(request.folder);
    if (!request.c_file.empty()) {
      write_c_file(request.c_file, c_program(saved, std::filesystem::canonical(request.folder)));
      return {};
    }
    if (!request.has_mode && saved.mode == name(config::Mode::deep)) options.mode = config::Mode::deep;
  }
  const auto tool = install_prefix() / "libexec/clsan" / capture::kReplayTool;
  return execute(RunProgram{options, {tool, "run", request.folder, request.device}});
}

}  // namespace clsan::cli
