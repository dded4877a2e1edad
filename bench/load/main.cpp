// clsan-load runs each scenario bare and under the layer, and prints the figures side by side.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "trial.h"

namespace clsan::load {
namespace {

constexpr int kBadUsage = 2;
constexpr double kSmallestDivisor = 0.1;

struct Plan {
  double scale = 1;
  std::vector<Scenario> chosen;
};

std::optional<Plan> read_plan(std::span<char*> words) {
  constexpr std::string_view kScale = "--scale=";
  Plan plan;
  for (const std::string_view word : words) {
    if (const auto named = std::ranges::find(scenarios(), word, &Scenario::name); named != scenarios().end()) {
      plan.chosen.push_back(*named);
      continue;
    }
    if (!word.starts_with(kScale)) return std::nullopt;
    char* end = nullptr;
    plan.scale = std::strtod(word.data() + kScale.size(), &end);
    if (*end != '\0' || !(plan.scale > 0 && plan.scale <= 1000)) return std::nullopt;
  }
  if (plan.chosen.empty()) plan.chosen.assign(scenarios().begin(), scenarios().end());
  return plan;
}

void print_usage() {
  std::string names;
  for (const Scenario& scenario : scenarios()) names.append(" [").append(scenario.name).append("]");
  std::fprintf(stderr, "usage: [CLSAN_OPTIONS=mode=MODE] clsan-load [--scale=FACTOR]%s\n", names.c_str());
}

void compare(const Scenario& scenario, double scale) {
  const auto size = static_cast<std::size_t>(std::ceil(static_cast<double>(scenario.usual_size) * scale));
  const config::Options options = config::from_environment();
  std::printf("%s: %zu %s, %s mode\n", std::string(scenario.name).c_str(), size, scenario.unit,
              std::string(config::name(options.mode)).c_str());
  const Trial bare = run_trial(scenario, size, std::nullopt);
  const Trial wrapped = run_trial(scenario, size, options);
  std::printf("  %-26s %10s %10s %8s\n", "", "bare", "clsan", "ratio");
  for (std::size_t i = 0; i < scenario.labels.size() && scenario.labels[i] != nullptr; ++i) {
    std::printf("  %-26s %10.2f %10.2f", scenario.labels[i], bare.figures[i], wrapped.figures[i]);
    if (bare.figures[i] >= kSmallestDivisor) std::printf(" %8.2f", wrapped.figures[i] / bare.figures[i]);
    std::printf("\n");
  }
  std::printf("  %-26s %10s %10d\n", "findings", "", wrapped.findings);
  if (wrapped.findings != scenario.findings) {
    throw std::runtime_error("the number of findings should be " + std::to_string(scenario.findings));
  }
}

}  // namespace
}  // namespace clsan::load

int main(int count, char** words) {
  using namespace clsan::load;
  const auto plan = read_plan({words + 1, words + count});
  if (!plan) {
    print_usage();
    return kBadUsage;
  }
  int status = EXIT_SUCCESS;
  for (const Scenario& scenario : plan->chosen) {
    try {
      compare(scenario, plan->scale);
    } catch (const std::exception& error) {
      std::printf("  FAILED: %s\n", error.what());
      status = EXIT_FAILURE;
    }
  }
  return status;
}
