#include "checks/api/leak.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "shadow/describe.h"

namespace clsan::api {
namespace {

struct Site {
  const shadow::Object* example = nullptr;
  std::string kernel;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

report::Finding leak_at(const Site& site) {
  constexpr std::array kReleases{"clReleaseContext", "clReleaseCommandQueue", "clReleaseMemObject", "clReleaseSampler",
                                 "clReleaseProgram", "clReleaseKernel",       "clReleaseEvent",     "clSVMFree"};
  const shadow::Object& object = *site.example;
  std::string what = counted(site.count, shadow::noun_for(object));
  if (!site.kernel.empty()) what += " for " + site.kernel;
  if (site.bytes > 0) what += fmt::format(" of {}{}", counted(site.bytes, "byte"), site.count > 1 ? " in all" : "");
  report::Finding finding{
      .kind = report::Kind::leak,
      .severity = report::Severity::warning,
      .message = fmt::format("{} {} never released.", what, site.count == 1 ? "was" : "were"),
      .hint =
          fmt::format("call {} once for each create and each retain.", kReleases.at(static_cast<size_t>(object.type))),
      .count = site.count,
      .stacks = {shadow::creation_of(object)},
      .variant = std::string{shadow::noun_for(object)},
  };
  if (!site.kernel.empty()) finding.kernel = site.kernel;
  if (object.created_at.empty()) finding.details.emplace_back("These are the ones whose creation was not sampled.");
  return finding;
}

}  // namespace

std::vector<report::Finding> leaks(const std::vector<std::shared_ptr<shadow::Object>>& live) {
  std::map<std::tuple<std::string_view, std::string, report::Stack>, Site> by_place;
  for (const auto& object : live) {
    if (object->references <= 0) continue;
    const auto* kernel = dynamic_cast<const shadow::Kernel*>(object.get());
    const std::string name = kernel ? kernel->signature->name : "";
    Site& site = by_place[{shadow::noun_for(*object), name, object->created_at}];
    site.example = object.get();
    site.kernel = name;
    ++site.count;
    if (const auto* memory = dynamic_cast<const shadow::Memory*>(object.get())) site.bytes += memory->size;
  }
  std::vector<Site> sites;
  sites.reserve(by_place.size());
  for (auto& [place, site] : by_place) sites.push_back(std::move(site));
  std::ranges::stable_sort(sites, std::greater{}, [](const Site& site) { return std::pair{site.bytes, site.count}; });

  std::vector<report::Finding> findings;
  std::ranges::transform(sites, std::back_inserter(findings), leak_at);
  return findings;
}

}  // namespace clsan::api
