#include "support/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace clsan {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

// Growing a file past the limit would end the program with SIGXFSZ.
void require_room_for(std::size_t size) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    throw std::system_error(EFBIG, std::generic_category());
  }
}

}  // namespace

File::File(int descriptor) : descriptor_(checked(descriptor)) {
  if (descriptor >= kLowest) return;
  descriptor_ = ::fcntl(descriptor, F_DUPFD_CLOEXEC, kLowest);
  const int error = errno;
  ::close(descriptor);
  if (descriptor_ < 0) throw std::system_error(error, std::generic_category());
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::in_memory() { return File(::memfd_create("clsan", MFD_CLOEXEC)); }

std::optional<File> File::open_regular(const std::filesystem::path& path) {
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(path, unreachable)) return std::nullopt;
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  return File(descriptor);
}

std::size_t File::size() const {
  struct stat status{};
  checked(::fstat(descriptor_, &status));
  return status.st_size;
}

std::string File::read(std::size_t limit) const {
  std::string bytes(std::min(size(), limit), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const auto count = checked(TEMP_FAILURE_RETRY(::pread(descriptor_, &bytes[done], bytes.size() - done, done)));
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

void File::write(std::string_view bytes) const {
  require_room_for(size() + bytes.size());
  while (!bytes.empty()) {
    bytes.remove_prefix(checked(TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()))));
  }
}

void File::resize(std::size_t size) const {
  require_room_for(size);
  checked(TEMP_FAILURE_RETRY(::ftruncate(descriptor_, size)));
}

}  // namespace clsan
