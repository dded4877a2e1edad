#include "capture/format/folder.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "capture/format/manifest.h"
#include "capture/format/validate.h"
#include "support/file.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "manifest.json";
constexpr std::size_t kLargestText = std::size_t{256} << 20U;

void write_new_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  File(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)).write(bytes);
}

/// The driver opens included files by itself, so every link counts, and not only those that the manifest names.
void refuse_links_that_leave(const fs::path& folder) {
  const fs::path real = fs::canonical(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{real}) {
    if (!entry.is_symlink()) continue;
    std::error_code dangles;
    const fs::path target = fs::canonical(entry.path(), dangles);
    if (dangles || std::ranges::mismatch(real, target).in1 != real.end()) {
      throw Error(fmt::format("the link {} leaves the capture's folder",
                              quote(entry.path().lexically_relative(real).string())));
    }
  }
}

/// Data has a known size. Source has none, as the user may edit it.
std::string read_part(const fs::path& folder, const std::string& path, std::optional<std::uint64_t> size = {}) {
  const std::optional<File> file = File::open_regular(folder / path);
  if (!file) throw Error(quote(path) + " is missing, or cannot be read");
  if (size && file->size() != *size)
    throw Error(fmt::format("{} has {}, and should have {}", quote(path), counted(file->size(), "byte"), *size));
  if (!size && file->size() > kLargestText)
    throw Error(fmt::format("{} is larger than {} MiB", quote(path), kLargestText >> 20U));
  return file->read();
}

void require_manifest(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw Error("there is no such folder");
  if (fs::exists(fs::symlink_status(folder / kManifest))) return;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (std::error_code unreadable; fs::exists(entry.path() / kManifest, unreadable))
      throw Error("it is no capture, but holds some; name one of them, such as " + quote(entry.path().string()));
  }
  throw Error(fmt::format("it has no {}, so it is no capture or was never finished", kManifest));
}

Capture read_manifest(const fs::path& folder) {
  const std::string text = read_part(folder, kManifest);
  try {
    Capture capture = from_manifest(text);
    validate(capture);
    return capture;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", kManifest, error.what()));
  }
}

}  // namespace

void write_folder(const Capture& capture, const fs::path& folder) {
  validate(capture);
  const std::string manifest = to_manifest(capture);
  for_each_file(capture, [&](const StoredFile& file) { write_new_file(folder / file.path, file.bytes); });
  write_new_file(folder / kManifest, manifest);
}

Capture read_folder(const fs::path& folder) try {
  require_manifest(folder);
  refuse_links_that_leave(folder);
  Capture capture = read_manifest(folder);
  std::map<const StoredFile*, std::optional<std::uint64_t>> sizes;
  for (const Block& block : capture.blocks) {
    sizes[&block.data] = block.data_size;
    sizes[&block.written] = (block.data_size + 7) / 8;
  }
  for_each_file(capture, [&](StoredFile& file) { file.bytes = read_part(folder, file.path, sizes[&file]); });
  return capture;
} catch (const std::runtime_error& error) {
  const auto* refusal = dynamic_cast<const std::system_error*>(&error);
  throw Error(
      fmt::format("cannot replay {}: {}", quote(folder.string()), refusal ? refusal->code().message() : error.what()));
}

}  // namespace clsan::capture
