#include "report/saved_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "support/file.h"

namespace clsan::report {
namespace {

void save_text(Surroundings& around, const std::filesystem::path& folder) {
  if (!around.text) return;
  const std::string_view text = std::string_view{*around.text}.substr(0, around.text->find_last_not_of('\0') + 1);
  const std::filesystem::path path = folder / fmt::format("source-{:016x}.cl", std::hash<std::string_view>{}(text));
  if (!std::filesystem::exists(path)) {
    std::filesystem::create_directories(folder);
    // No reader, and no other process, must meet half a file.
    const std::string draft = fmt::format("{}.{}", path.string(), getpid());
    File{::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)}.write(text);
    std::filesystem::rename(draft, path);
  }
  around.saved_file = path.lexically_normal();
}

}  // namespace

void save_sources(Finding& finding, const std::filesystem::path& folder) {
  save_text(finding.surroundings, folder);
  if (finding.other) save_text(finding.other->surroundings, folder);
}

}  // namespace clsan::report
