#include "capture/record/saving.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "capture/record/store.h"
#include "config/paths.h"
#include "config/table.h"
#include "report/reporter.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

constinit const std::string* folder_pattern = nullptr;
constinit std::atomic<std::uint64_t> saved_bytes{0};

std::filesystem::path partial(std::filesystem::path folder) { return folder += ".partial"; }

/// Other processes and earlier runs may have used the same name, and the user may have edited what is there.
std::filesystem::path reserve_folder(const LaunchCopy& copy) {
  constexpr size_t kLongestName = 80;
  std::string kernel = copy.signature->name.substr(0, kLongestName);
  std::ranges::replace_if(
      kernel, [](unsigned char letter) { return letter >= 0x80 || std::isalnum(letter) == 0; }, '_');
  const std::filesystem::path parent = config::expand_path(*folder_pattern);
  std::filesystem::create_directories(parent);
  for (int attempt = 1;; ++attempt) {
    auto folder =
        parent / fmt::format("{}-launch{}{}", kernel, copy.number, attempt > 1 ? fmt::format("-{}", attempt) : "");
    if (std::filesystem::exists(folder) || !std::filesystem::create_directory(partial(folder))) continue;
    if (!std::filesystem::exists(folder)) return folder;
    std::filesystem::remove(partial(folder));
  }
}

void discard_folder(LaunchCopy& copy) {
  std::error_code ignored;
  if (!copy.folder.empty()) std::filesystem::remove_all(partial(std::exchange(copy.folder, {})), ignored);
}

[[noreturn]] void refuse_to_save(LaunchCopy& copy, const std::string& reason) {
  discard_folder(copy);
  report::gap(report::Gap::not_captured, {.kernel = copy.signature->name, .values = {reason}});
  throw Error{reason};
}

}  // namespace

void start_saving() { folder_pattern = new std::string{config::anchored(config::current().capture)}; }

std::filesystem::path save(LaunchCopy& copy) {
  const std::lock_guard lock{copy.mutex};
  if (!copy.refusal.empty()) refuse_to_save(copy, copy.refusal);
  if (copy.folder.empty() && saved_bytes + copy.bytes > config::current().capture_limit) throw over_limit();
  try {
    if (copy.folder.empty()) {
      copy.folder = reserve_folder(copy);
      saved_bytes += copy.bytes;
    }
    if (copy.is_saved || copy.is_under_way()) return copy.folder;
    const std::uint64_t written = copy.write_to(partial(copy.folder));
    std::filesystem::rename(partial(copy.folder), copy.folder);
    saved_bytes += written - copy.bytes;
    copy.is_saved = true;
    return copy.folder;
  } catch (const std::runtime_error& cause) {
    if (!copy.folder.empty()) saved_bytes -= copy.bytes;
    const auto* of_disk = dynamic_cast<const std::system_error*>(&cause);
    refuse_to_save(copy, of_disk ? fmt::format("writing to {} failed: {}", *folder_pattern, of_disk->code().message())
                                 : cause.what());
  }
}

void finish_saving(LaunchCopy& copy) {
  if (const std::lock_guard lock{copy.mutex}; copy.folder.empty()) return;
  try {
    save(copy);
  } catch (const Error&) {  // It has had its note.
  }
}

void abandon_saving(LaunchCopy& copy) {
  const std::unique_lock lock{copy.mutex, std::try_to_lock};
  if (!lock || copy.folder.empty() || copy.is_saved) return;
  discard_folder(copy);
  report::gap(report::Gap::not_captured, {.kernel = copy.signature->name, .values = {"it never got its turn to run"}});
}

std::string replay_command(const std::filesystem::path& folder) {
  constexpr auto kDecideFindings = std::to_array<std::string_view>(
      {"mode", "nan", "redzone", "watchdog", "perform-bad-accesses", "compare-with", "compare-tolerance"});
  std::string command = "clsan replay ";
  for (const std::string_view key : kDecideFindings) {
    const config::Option& option = config::find_option(key);
    const std::string value = option.write(config::current());
    if (value == option.write({})) continue;
    command += option.is_switch ? fmt::format("--{} ", key) : fmt::format("--{}={} ", key, shell_word(value));
  }
  return command + shell_word(folder.string());
}

}  // namespace clsan::capture
