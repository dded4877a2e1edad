// Generated kernels, judged by an oracle that compares every pair of accesses. CLSAN_TEST_SEED picks other ones.
//
// A kernel has many slices of memory with a few sites each, and reads from a table which element each work-item uses
// at each site. So one build serves many patterns. Each slice has no race, or as few as one access makes.

#include <cstdlib>
#include <random>
#include <set>

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

using std::to_string;

constexpr int kGroup = 4;
constexpr int kItems = 2 * kGroup;
constexpr int kSlices = 10;
constexpr int kSliceBytes = 16;
constexpr int kStages = 3;
constexpr int kPatterns = 12;

enum class Use : std::uint8_t { read, write, atomic };

struct Site {
  int slice;
  Use use;
  int size;
  int epoch;  ///< Counts the barriers that fence its memory.
  int stage;  ///< Counts all barriers.
};

struct Access {
  int site;
  int item;
  int offset;
};

bool is_local(int slice) { return slice % 2 == 1; }

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {
    std::array<int, 2> epochs{};
    for (int stage = 0; stage < kStages; ++stage) {
      for (int i = 0; i < 2 * kSlices; ++i) add_site(i % kSlices, epochs.at(is_local(i % kSlices)), stage);
      const unsigned fences = 1 + random_() % 3;
      source_ += " barrier(" + std::string(fences & 1 ? "CLK_LOCAL_MEM_FENCE" : "0") +
                 (fences & 2 ? " | CLK_GLOBAL_MEM_FENCE);" : ");");
      epochs[1] += (fences & 1) != 0;
      epochs[0] += (fences & 2) != 0;
    }
    source_ += " out[id] = sum; }";
  }

  /// A lean twin notes only one race of each work-item, so it gets at most one slice with a race.
  void choose_pattern(bool is_for_lean_twin) {
    accesses_.clear();
    const int chosen = is_for_lean_twin ? static_cast<int>(random_() % kSlices) : 0;
    for (int slice = 0; slice < kSlices; ++slice) {
      bool may_race = is_for_lean_twin ? slice == chosen && random_() % 4 != 0 : random_() % 2 == 0;
      for (int tries = 0; tries < 40; ++tries) {
        const int site = static_cast<int>(random_() % (2 * kStages)) * kSlices + slice;
        const int size = sites_[site].size;
        const Access next{site, static_cast<int>(random_() % kItems),
                          static_cast<int>(random_() % (kSliceBytes / size)) * size};
        const auto is_taken = [&](const Access& other) { return other.site == site && other.item == next.item; };
        const bool races = std::ranges::any_of(accesses_, [&](const Access& other) { return race(next, other); });
        if (std::ranges::any_of(accesses_, is_taken) || (races && (tries < 20 || !std::exchange(may_race, false))))
          continue;
        accesses_.push_back(next);
      }
    }
  }

  /// The idle launches before it make no access.
  void launch(Session& cl, int idle_launches) const {
    cl_kernel kernel = cl.kernel("k", source_.c_str());
    std::vector<int> table(sites_.size() * kItems, -1);
    const auto launch_with_table = [&](int times) {
      with(kernel, cl.buffer(table.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, table.data()),
           cl.ints(kSlices * kSliceBytes), Local{size_t{kSlices} * kSliceBytes}, cl.ints(kItems));
      for (int count = 0; count < times; ++count) cl.launch(kernel, {.global = kItems, .local = kGroup});
    };
    launch_with_table(idle_launches);
    for (const Access& access : accesses_) table[access.site * kItems + access.item] = access.offset;
    launch_with_table(1);
    cl.finish();
  }

  /// Returns the number of slices that have a race.
  [[nodiscard]] size_t judge(const Result& result, bool is_of_lean_twin) const {
    std::set<int> racy;
    std::set<int> uninit;
    std::set<std::string> pairs;
    for (const Access& one : accesses_) {
      if (reads_uninit(one)) uninit.insert(one.site);
      for (const Access& other : accesses_) {
        if (!race(one, other)) continue;
        racy.insert(sites_[one.site].slice);
        pairs.insert(name(one) + " " + name(other));
      }
    }
    std::set<int> found_racy;
    std::set<int> found_uninit;
    for (Record finding : result.findings) {
      const int site = std::stoi(finding["line"]) - 2;
      if (finding["kind"] == "uninit-read") {
        found_uninit.insert(site);
        continue;
      }
      found_racy.insert(sites_.at(site).slice);
      EXPECT_FALSE(is_of_lean_twin && finding.contains("other_line"));
      if (!finding.contains("other_line")) continue;
      EXPECT_THAT(pairs, ::testing::Contains(finding["line"] + finding["work_item"] + " " + finding["other_line"] +
                                             finding["other_work_item"]));
    }
    EXPECT_EQ(found_racy, racy);
    const bool has_found_uninit = !found_uninit.empty();
    // Where there is a race, what has been written is chance.
    for (auto* sites : {&uninit, &found_uninit})
      std::erase_if(*sites, [&](int site) { return racy.contains(sites_[site].slice); });
    if (is_of_lean_twin) {
      EXPECT_THAT(found_uninit, ::testing::IsSubsetOf(uninit));
      EXPECT_TRUE(has_found_uninit || uninit.empty());
    } else {
      EXPECT_EQ(found_uninit, uninit);
    }
    return racy.size();
  }

 private:
  static std::string name(const Access& access) {
    return to_string(access.site + 2) + "[" + to_string(access.item) + ",0,0]";
  }

  [[nodiscard]] bool race(const Access& a, const Access& b) const {
    const Site& one = sites_[a.site];
    const Site& other = sites_[b.site];
    const bool same_group = a.item / kGroup == b.item / kGroup;
    const bool read_is_over = one.stage != other.stage && (one.stage < other.stage ? one : other).use == Use::read;
    return one.slice == other.slice && a.item != b.item && a.offset < b.offset + other.size &&
           b.offset < a.offset + one.size && (one.use != other.use || one.use == Use::write) &&
           (same_group ? one.epoch == other.epoch && !read_is_over : !is_local(one.slice));
  }

  [[nodiscard]] bool reads_uninit(const Access& read) const {
    const Site& site = sites_[read.site];
    for (int byte = read.offset; byte < read.offset + site.size && is_local(site.slice) && site.use == Use::read;
         ++byte) {
      const auto writes_before = [&](const Access& other) {
        const Site& by = sites_[other.site];
        return by.slice == site.slice && by.use != Use::read && other.site < read.site &&
               other.item / kGroup == read.item / kGroup && other.offset <= byte && byte < other.offset + by.size;
      };
      if (std::ranges::none_of(accesses_, writes_before)) return true;
    }
    return false;
  }

  void add_site(int slice, int epoch, int stage) {
    const Use use = std::array{Use::read, Use::read, Use::write, Use::write, Use::atomic}.at(random_() % 5);
    const int sort = use == Use::atomic ? 0 : static_cast<int>(random_() % 4);
    const std::string type = std::array{"int", "int", "uchar", "long"}.at(sort);
    const std::string space = is_local(slice) ? "local " : "global ";
    const std::string place = "(" + space + type + "*)((" + space + "char*)" + (is_local(slice) ? "l" : "g") + " + " +
                              to_string(slice * kSliceBytes) + " + at)";
    source_ += "\nif ((at = table[" + to_string(sites_.size() * kItems) + " + id]) >= 0) " +
               (use == Use::read    ? "if (*" + place + " == 7) sum++;"
                : use == Use::write ? "*" + place + " = id + 1;"
                                    : "atomic_xchg(" + place + ", id);");
    sites_.push_back({slice, use, std::array{4, 4, 1, 8}.at(sort), epoch, stage});
  }

  std::mt19937 random_;
  std::vector<Site> sites_;
  std::vector<Access> accesses_;
  std::string source_ =
      "kernel void k(global const int* table, global long* g, local long* l, global int* out) { int id = "
      "get_global_id(0), sum = 0, at;";
};

/// Returns the number of slices that had a race.
size_t judge_patterns(bool is_for_lean_twin) {
  const char* chosen = std::getenv("CLSAN_TEST_SEED");
  const unsigned first = chosen ? std::stoul(chosen) : 1;
  size_t racy = 0;
  for (unsigned seed = first; seed < first + 2; ++seed) {
    RandomKernel kernel(seed);
    for (int pattern = 0; pattern < kPatterns; ++pattern) {
      SCOPED_TRACE("seed " + to_string(seed) + ", pattern " + to_string(pattern));
      kernel.choose_pattern(is_for_lean_twin);
      const auto program = [&](Session& cl) { kernel.launch(cl, is_for_lean_twin ? kLaunchesUntilLean : 0); };
      const Result result = is_for_lean_twin ? run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep)
                                             : run({.mode = Mode::deep}, program);
      if (is_replay()) continue;
      EXPECT_THAT(result, RanOnlyTwins());
      racy += kernel.judge(result, is_for_lean_twin);
    }
  }
  return racy;
}

/// Only a GPU's twin takes the shortcuts of device/shortcuts.cl.
using DeepRandom = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, DeepRandom, ::testing::Values(Device::any, Device::nvidia_mock), device_name);

TEST_P(DeepRandom, FindingsAgreeWithTheOracle) {
  EXPECT_THAT(judge_patterns(false), AllOf(::testing::Gt(kSlices), ::testing::Lt(2 * kPatterns * kSlices - kSlices)));
}

TEST(LeanDeepRandom, FindingsAgreeWithTheOracle) {
  EXPECT_THAT(judge_patterns(true), AllOf(::testing::Gt(kPatterns / 2), ::testing::Lt(2 * kPatterns)));
}

}  // namespace
}  // namespace clsan::testing
