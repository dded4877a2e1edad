#include "config/options.h"

#include "config/paths.h"
#include "fuzzer.h"

void clsan::testing::try_input(std::string_view input) {
  // Options come from the environment or the command line.
  input = input.substr(0, input.find('\0'));
  config::Options options;
  try {
    options = config::parse(input);
    config::expand_path(options.json);
  } catch (const config::Error&) {
    return;
  }
  // This is how the command hands them to the layer.
  require(config::parse(config::serialize(options)) == options);
}
