#include "programs/argument_info.h"

namespace clsan::programs {
namespace {

constexpr std::string_view kOption = "-cl-kernel-arg-info";

bool asks_for_argument_info(const char* options) {
  return options && std::string_view{options}.find(kOption) != std::string_view::npos;
}

}  // namespace

// It goes first, where an option that lacks its value cannot swallow it.
std::string with_argument_info(const char* options) {
  if (asks_for_argument_info(options)) return options;
  return std::string{kOption} + (options && *options ? std::string{" "} + options : "");
}

std::string without_argument_info(std::string options) {
  if (const size_t at = options.find(kOption); at != std::string::npos) options.erase(at, kOption.size() + 1);
  return options;
}

void record_added_option(shadow::Program& program, const char* options) {
  const Quirks& quirks = program.context->devices[0].quirks;
  program.option_added = !asks_for_argument_info(options);
  program.hide_argument_info = program.option_added && quirks.argument_info_needs_option &&
                               (options || !quirks.argument_info_without_any_options);
}

}  // namespace clsan::programs
