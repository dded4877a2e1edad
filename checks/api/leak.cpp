#include "checks/api/leak.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "checks/api/invalid_free.h"
#include "report/leak_list.h"
#include "report/symbols/ownership.h"
#include "shadow/describe.h"
#include "shadow/usage.h"

namespace clsan::api {
namespace {

using LiveObjects = std::vector<std::shared_ptr<shadow::Object>>;

/// The live objects of one type that were created at one place.
struct Site {
  void add(const shadow::Object& object) {
    ++count;
    if (const auto* memory = dynamic_cast<const shadow::Memory*>(&object)) bytes += memory->size;
    own_bytes += shadow::bytes_held_by(object);
    oldest = std::min(oldest, object.launches_before);
    newest = std::max(newest, object.launches_before);
  }

  const shadow::Object* example = nullptr;
  std::optional<std::string> kernel;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t own_bytes = 0;
  std::uint64_t oldest = UINT64_MAX;  ///< In launches, as is the next.
  std::uint64_t newest = 0;
  bool is_estimate = false;
};

/// The largest come first. To `estimate` is to count an event without a stack with the last one before it that has one.
std::vector<Site> sites_of(const LiveObjects& live, bool estimate) {
  std::map<std::tuple<std::string_view, std::string, report::Stack>, Site> by_place;
  Site* last_sampled = nullptr;
  for (const auto& object : live) {
    if (object->references <= 0) continue;
    const bool is_event = object->type == shadow::ObjectType::event;
    if (estimate && is_event && object->created_at.empty() && last_sampled) {
      last_sampled->add(*object);
      last_sampled->is_estimate = true;
      continue;
    }
    const auto* kernel = dynamic_cast<const shadow::Kernel*>(object.get());
    const std::string name = kernel ? kernel->signature->name : "";
    Site& site = by_place[{shadow::noun_for(*object), name, object->created_at}];
    site.example = object.get();
    if (kernel) site.kernel = name;
    site.add(*object);
    if (is_event && !object->created_at.empty()) last_sampled = &site;
  }
  std::vector<Site> sites;
  sites.reserve(by_place.size());
  for (auto& [place, site] : by_place) sites.push_back(std::move(site));
  std::ranges::stable_sort(sites, std::greater{}, [](const Site& site) { return std::pair{site.bytes, site.count}; });
  return sites;
}

report::Leaked leaked_at(const Site& site) { return {std::string{shadow::noun_for(*site.example)}, site.bytes}; }

std::string contents_of(const Site& site) { return report::leaked_objects(site.count, leaked_at(site), site.kernel); }

report::Finding leak_at(const Site& site) {
  constexpr std::array kReleases{"clReleaseContext", "clReleaseCommandQueue", "clReleaseMemObject", "clReleaseSampler",
                                 "clReleaseProgram", "clReleaseKernel",       "clReleaseEvent"};
  const shadow::Object& object = *site.example;
  const std::string_view release = object.type == shadow::ObjectType::svm
                                       ? free_function_for(static_cast<const shadow::Memory&>(object))
                                       : kReleases.at(static_cast<size_t>(object.type));
  report::Finding finding{
      .kind = report::Kind::leak,
      .severity = report::Severity::warning,
      .message = fmt::format("{} {} never released.", contents_of(site), site.count == 1 ? "was" : "were"),
      .hint = fmt::format("call {} once for each create and each retain.", release),
      .kernel = site.kernel,
      .count = site.count,
      .stacks = {shadow::creation_of(object)},
      .variant = std::string{shadow::noun_for(object)},
  };
  if (object.created_at.empty()) finding.details.emplace_back("These are the ones whose creation was not sampled.");
  return finding;
}

/// A runtime need not release its objects at exit. Of a SYCL program's, only USM is the user's to free.
bool is_runtimes(const Site& site) {
  const report::Runtime runtime = report::runtime_behind(site.example->created_at);
  return runtime == report::Runtime::managed ||
         (runtime == report::Runtime::sycl && site.example->type != shadow::ObjectType::svm);
}

bool kept_growing(const Site& site, std::uint64_t launches) {
  constexpr std::uint64_t kMany = 1000;
  constexpr std::uint64_t kSeveral = 16;
  constexpr std::uint64_t kLarge = std::uint64_t{64} << 20U;
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 30U;
  const std::uint64_t span = site.newest - site.oldest;
  // Memory that was allocated in one go is more often what the program needs than a leak.
  const std::uint64_t telling_bytes = span + 1 >= kSeveral ? kLarge : kHuge;
  const bool is_big = site.count >= kMany || (site.count >= kSeveral && site.own_bytes >= telling_bytes);
  const bool grew_to_the_end = site.newest >= launches - launches / 4;
  // A pool whose objects are replaced in turn has none that are old.
  const bool kept_the_old = span == 0 || site.oldest <= launches / 2;
  return is_big && grew_to_the_end && kept_the_old;
}

}  // namespace

std::vector<report::Finding> leaks(const LiveObjects& live, std::uint64_t launches) {
  const std::vector<Site> sites = sites_of(live, false);
  const bool has_runtime = std::ranges::any_of(sites, is_runtimes);
  std::vector<report::Finding> findings;
  for (const Site& site : sites) {
    // Under a runtime, only a pile that grew with the launches shows a leak.
    const bool may_be_held = site.example->created_at.empty() ? has_runtime : is_runtimes(site);
    if (may_be_held && !(site.newest > site.oldest && kept_growing(site, launches))) continue;
    findings.emplace_back(leak_at(site)).leaked = leaked_at(site);
  }
  return findings;
}

std::vector<report::Finding> growing_leaks(LiveObjects live, std::uint64_t launches, std::string_view ending) {
  std::ranges::sort(live, {},
                    [](const auto& each) { return std::pair{each->launches_before, each->created_at.empty()}; });
  std::vector<report::Finding> findings;
  for (const Site& site : sites_of(live, true)) {
    if (!kept_growing(site, launches)) continue;
    report::Finding& finding = findings.emplace_back(leak_at(site));
    finding.message =
        fmt::format("{} had piled up, and more kept coming until the program {}.", contents_of(site), ending);
    if (site.newest > site.oldest) {
      finding.details.push_back(fmt::format("The oldest was created after {}, and the newest after {} of {}.",
                                            counted(site.oldest, "launch", "es"), site.newest, launches));
    }
    if (site.is_estimate) finding.details.emplace_back("Only some events have a stack, so the count is an estimate.");
  }
  return findings;
}

}  // namespace clsan::api
