#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

namespace clsan::compiler {

/// The most bytes of source that one request may hold.
inline constexpr std::size_t kSourceLimit = std::size_t{16} << 20U;
/// The same for IL, which debug information makes many times larger.
inline constexpr std::size_t kIlLimit = std::size_t{128} << 20U;

/// The facts of one request, from the cache or from a clsan-compiler process that runs beside the caller.
class Analysis {
 public:
  struct Outcome {
    std::shared_ptr<const Facts> facts;  ///< Null on failure.
    std::string failure;                 ///< Such as "clsan-compiler took more than 60 seconds".
  };

  /// Returns at once.
  explicit Analysis(Request request);
  Analysis(const Analysis&) = delete;
  ~Analysis();

  /// Safe from any thread, any number of times.
  const Outcome& wait();

  [[nodiscard]] const Request& request() const;

  /// The request with the files that it read and those that it missed, so that it can be repeated anywhere. It waits.
  Request self_contained();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Notes on disk that a program binary was built from this self-contained request.
void remember_binary(std::string_view binary, const Request& request);
std::optional<Request> recall_binary(std::string_view binary);

}  // namespace clsan::compiler
