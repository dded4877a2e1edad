#include "launch/plan.h"

#include <gtest/gtest.h>

#include <functional>

namespace clsan::launch {
namespace {

using config::Mode;

std::shared_ptr<twins::TwinBuild> build_of_k(bool is_deep, bool knows_all_origins) {
  auto build = std::make_shared<twins::TwinBuild>();
  build->is_deep = is_deep;
  build->twin = std::make_shared<compiler::Twin>(compiler::Twin{
      .kernels = {{.name = "k", .knows_all_origins = knows_all_origins, .sees_all_writes = knows_all_origins}}});
  build->program = Hidden<cl_program>{reinterpret_cast<cl_program>(build.get()), [](cl_program) {}};
  return build;
}

/// A launch of 64 work-items in precise mode, the first of a kernel that has both twins and no proof.
struct World final : TwinProvider {
  World() {
    signature.name = "k";
    signature.source = std::make_shared<compiler::Facts>();
    geometry.global[0] = 64;
  }

  bool is_proven_safe() override { return is_provable; }
  twins::Offer twin(bool is_deep, std::int64_t work_for_own_build) override {
    ++twins_asked_for;
    work = work_for_own_build;
    const auto& build = is_deep ? deep : precise;
    return build ? twins::Offer{build.get(), build->find("k"), "", expects_faster}
                 : twins::Offer{.refusal = is_deep ? "too deep" : "too big"};
  }
  twins::Prospect prospect() override { return repeats; }
  twins::Offer ready_twin() override {
    ++twins_begun;
    return precise ? twins::Offer{precise.get(), precise->find("k")} : twins::Offer{.expects_faster = is_building};
  }
  const twins::StateHolder& state_holder(bool /*may_be_deep*/) override { return holder; }

  void make_provable() { signature.lists_all_accesses = is_provable = true; }
  void repeat(std::uint64_t launches, bool is_trusted = true) { repeats = {true, is_trusted, launches, 64 * launches}; }
  void end_warm_up() { history.launches = 256; }
  void hold_state_in(const std::shared_ptr<twins::TwinBuild>& build, const std::string& refusal = "") {
    signature.has_state = true;
    holder = {build, refusal};
  }
  LaunchPlan plan() { return plan_launch(request, history, *this, options); }

  shadow::Signature signature;
  shadow::Geometry geometry;
  LaunchRequest request{signature, geometry};
  KernelHistory history;
  config::Options options;
  std::shared_ptr<twins::TwinBuild> precise = build_of_k(false, true);
  std::shared_ptr<twins::TwinBuild> deep = build_of_k(true, true);
  twins::StateHolder holder;
  twins::Prospect repeats;
  bool is_provable = false;
  bool expects_faster = false;
  bool is_building = false;  ///< The twin for trusted repeats.
  int twins_begun = 0;
  int twins_asked_for = 0;
  std::int64_t work = 0;
};

/// What runs, then each flag that is set, and then the gap.
std::string words_for(const LaunchPlan& plan) {
  const Execution& execution = plan.execution;
  std::string words = execution.is_proven ? "proven" : "original";
  if (execution.twin) words = execution.twin->is_deep ? "deep" : "twin";
  const auto add = [&](bool is_set, const char* word) { words += is_set ? std::string{" "} + word : ""; };
  add(execution.is_excluded, "excluded");
  add(execution.is_safe, "safe");
  add(plan.has_state, "state");
  add(plan.is_trusted, "trusted");
  add(plan.is_stopgap, "stopgap");
  add(plan.is_recorded_alone, "alone");
  add(plan.scans_at_once, "scan");
  add(plan.is_spot_check, "spot");
  add(plan.keeps_stack, "stack");
  add(plan.compares_with_source, "source");
  add(plan.records_writes, "writes");
  add(plan.counts_as_instrumented, "counted");
  add(plan.uses_stand_ins && plan.objection_to_stand_ins.empty(), "stand-ins");
  if (plan.gap)
    words += " [" + std::string{report::describe(*plan.gap).id} + (plan.reason.empty() ? "" : ": ") + plan.reason + "]";
  return words;
}

struct Row {
  const char* name;
  Mode mode;
  std::function<void(World&)> arrange;
  const char* expected;
};

void unchanged(World& /*world*/) {}

// clang-format off
std::vector<Row> rows() { return {
  {"FastModeRunsTheOriginal", Mode::fast, unchanged, "original alone scan stack source stand-ins"},
  {"PreciseModeRunsTheTwin", Mode::precise, unchanged, "twin safe alone stack source counted"},
  {"DeepModeRunsTheDeepTwin", Mode::deep, unchanged, "deep safe alone stack source writes counted"},
  {"DeepModeWithNothingToFindRunsTheTwin", Mode::deep,
   [](World& w) { w.options.races = w.options.uninit_reads = w.options.barriers = false; },
   "twin safe alone stack source counted"},

  {"TheLastLaunchOfTheWarmUpIsStillAlone", Mode::fast, [](World& w) { w.history = {255, false}; },
   "original alone scan spot stack source stand-ins"},
  {"AKernelThatStartsLateHasItsFirstLaunchesScanned", Mode::fast,
   [](World& w) { w.request.number = 1000; w.history = {15, false}; }, "original alone scan stack source stand-ins"},
  {"TheRestOfItsWarmUpHasNoScans", Mode::fast,
   [](World& w) { w.request.number = 1000; w.history = {16, false}; }, "original alone stack source stand-ins"},
  {"ALateLaunchIsASpotCheckNowAndThen", Mode::fast, [](World& w) { w.history = {1023, false}; },
   "original alone spot stack"},
  {"ARareChangeIsScanned", Mode::fast, [](World& w) { w.history = {300, true, 64}; },
   "original alone scan stack source"},
  {"ASuspectIsScanned", Mode::fast, [](World& w) { w.history = {300, false, 0, true}; }, "original alone scan stack"},
  {"ASafeTwinIsNeverASuspect", Mode::precise, [](World& w) { w.history = {1023, false, 0, true}; }, "twin safe counted"},
  {"ARepeatAfterTheWarmUpCostsNothing", Mode::fast, [](World& w) { w.history = {256, false}; }, "original"},
  {"AChangeAfterTheWarmUpIsComparedWithTheSource", Mode::fast, [](World& w) { w.end_warm_up(); }, "original source"},
  {"AnOptionKeepsStacksAfterTheWarmUp", Mode::precise,
   [](World& w) { w.history = {256, false}; w.request.needs_stack = true; }, "twin safe stack counted"},
  {"AnEventNeedsACheckpointEvenAfterASafeTwin", Mode::precise, [](World& w) { w.request.has_event = true; },
   "twin safe alone scan stack source counted"},
  {"ATwinWithUnknownPointersIsScanned", Mode::deep, [](World& w) { w.deep = build_of_k(true, false); },
   "deep alone scan stack source counted"},
  {"ATwinThatPerformsBadAccessesIsScanned", Mode::precise, [](World& w) { w.options.perform_bad_accesses = true; },
   "twin alone scan stack source counted"},

  {"OnAGpuAProofIsUsedAtOnce", Mode::precise, [](World& w) { w.make_provable(); },
   "proven safe alone stack source counted"},
  {"OnACpuAProofWaitsForTheEndOfTheWarmUp", Mode::precise, [](World& w) { w.make_provable(); w.request.is_on_cpu = true; },
   "twin safe alone stack source counted"},
  {"EarlyProofsCanBeTurnedOff", Mode::precise, [](World& w) { w.make_provable(); w.options.early_proofs = false; },
   "twin safe alone stack source counted"},
  {"AProofDoesNotReplaceATwinForNans", Mode::precise, [](World& w) { w.make_provable(); w.options.nan = true; },
   "twin safe alone stack source counted"},
  {"AProofThenReplacesTheTwin", Mode::precise, [](World& w) { w.make_provable(); w.end_warm_up(); w.request.is_on_cpu = true; },
   "proven safe source counted"},
  {"ALargeLaunchIsProvenAtOnce", Mode::precise, [](World& w) { w.make_provable(); w.geometry.global[0] = 1U << 20U; w.request.is_on_cpu = true; },
   "proven safe alone stack source counted"},
  {"AProofInFastModeIsNotCounted", Mode::fast, [](World& w) { w.make_provable(); w.end_warm_up(); },
   "proven safe source"},
  {"AProofDoesNotReplaceADeepTwin", Mode::deep, [](World& w) { w.make_provable(); w.end_warm_up(); },
   "deep safe source writes counted"},
  {"AProofNeedsTheRealArguments", Mode::fast,
   [](World& w) { w.make_provable(); w.end_warm_up(); w.request.has_unseen_arguments = true; }, "original source"},

  {"ABusyRepeatRunsThePreciseTwin", Mode::deep, [](World& w) { w.repeat(32); },
   "twin safe trusted alone stack source writes counted"},
  {"ARareRepeatRunsTheDeepTwin", Mode::deep, [](World& w) { w.repeat(31); }, "deep safe alone stack source writes counted"},
  {"OnAGpuARepeatIsProvenAtOnce", Mode::deep, [](World& w) { w.repeat(1); w.make_provable(); },
   "proven safe trusted alone stack source writes counted"},
  {"OnACpuASmallRepeatRunsTheDeepTwin", Mode::deep, [](World& w) { w.repeat(32); w.make_provable(); w.request.is_on_cpu = true; },
   "deep safe alone stack source writes counted"},
  {"ARepeatIsNotProvenForNans", Mode::deep, [](World& w) { w.repeat(32); w.make_provable(); w.options.nan = true; },
   "twin safe trusted alone stack source writes counted"},
  {"ARepeatWithoutACheaperTwinIsNoGap", Mode::deep, [](World& w) { w.repeat(32); w.precise = nullptr; },
   "deep safe alone stack source writes counted"},

  {"ADeepTwinIsAStopgapForAFasterOne", Mode::deep, [](World& w) { w.expects_faster = true; },
   "deep safe stopgap alone stack source writes counted"},
  {"APreciseTwinIsNoStopgap", Mode::precise, [](World& w) { w.expects_faster = true; }, "twin safe alone stack source counted"},
  {"ADeepTwinIsAStopgapForThatOfRepeats", Mode::deep, [](World& w) { w.repeat(32); w.precise = nullptr; w.is_building = true; },
   "deep safe stopgap alone stack source writes counted"},
  {"ADeepTwinIsAStopgapUntilThePrecedentEnds", Mode::deep, [](World& w) { w.repeat(32, false); w.make_provable(); },
   "deep safe stopgap alone stack source writes counted"},
  {"ARareRepeatIsNoStopgap", Mode::deep, [](World& w) { w.repeat(31, false); w.make_provable(); },
   "deep safe alone stack source writes counted"},

  {"WithoutADeepTwinThePreciseOneRuns", Mode::deep, [](World& w) { w.deep = nullptr; },
   "twin safe alone stack source counted [no-deep-twin: too deep]"},
  {"WithoutAnyTwinTheOriginalRuns", Mode::deep, [](World& w) { w.deep = w.precise = nullptr; },
   "original alone scan stack source stand-ins [no-twin: too big]"},
  {"WithoutTheSourceTheOriginalRuns", Mode::precise, [](World& w) { w.signature.source = nullptr; },
   "original alone scan stack stand-ins [no-twin: its source is not analysed]"},
  {"AnUnsetArgumentIsLeftToTheDriver", Mode::precise, [](World& w) { w.request.has_all_arguments = false; },
   "original alone scan stack stand-ins [no-twin: its launch is incomplete]"},
  {"AnExcludedKernelIsOnlyFollowed", Mode::deep, [](World& w) { w.request.is_excluded = true; }, "original excluded"},

  {"StateStaysInItsTwinDespiteAProof", Mode::precise,
   [](World& w) { w.hold_state_in(w.precise); w.make_provable(); w.end_warm_up(); }, "twin safe state source counted"},
  {"StateStaysInItsTwinDespiteAnExclusion", Mode::precise,
   [](World& w) { w.hold_state_in(w.precise); w.request.is_excluded = true; },
   "twin excluded safe state [excluded-with-state]"},
  {"StateStaysInAPreciseTwinThoughADeepOneExists", Mode::deep, [](World& w) { w.hold_state_in(w.precise, "no room"); },
   "twin safe state alone stack source counted [no-deep-twin: no room]"},
  {"StateStaysInTheOriginalThoughATwinExists", Mode::precise, [](World& w) { w.hold_state_in(nullptr, "no room"); },
   "original alone scan stack source stand-ins [no-twin: no room]"},
  {"StateIsSaidToSplitWhenArgumentsAreUnseen", Mode::precise,
   [](World& w) { w.hold_state_in(w.precise); w.request.has_unseen_arguments = true; },
   "original alone scan stack source stand-ins [split-state]"},
}; }
// clang-format on

class Plan : public testing::TestWithParam<Row> {};

TEST_P(Plan, IsAsTheTableSays) {
  World world;
  world.options.mode = GetParam().mode;
  GetParam().arrange(world);
  EXPECT_EQ(words_for(world.plan()), GetParam().expected);
}

INSTANTIATE_TEST_SUITE_P(, Plan, testing::ValuesIn(rows()), [](const auto& row) { return row.param.name; });

TEST(Planning, AProvenLaunchBuildsNoTwin) {
  World world;
  world.make_provable();
  world.end_warm_up();
  world.plan();
  EXPECT_EQ(world.twins_asked_for, 0);
}

TEST(Planning, TheTwinForRepeatsIsBegunBeforeTheirPrecedentHasFinished) {
  World world;
  world.options.mode = Mode::deep;
  world.repeat(32, false);
  EXPECT_EQ(world.plan().execution.twin, world.deep.get());
  EXPECT_EQ(world.twins_begun, 1);
}

TEST(Planning, AFasterTwinTakesMoreWorkOnAGpu) {
  World world;
  world.plan();
  const std::int64_t on_gpu = world.work;
  world.request.is_on_cpu = true;
  world.plan();
  EXPECT_GT(on_gpu, world.work);
  EXPECT_GT(world.work, 0);
}

TEST(Planning, ALaunchWithAnotherBuildIsNoRepeat) {
  World world;
  const auto first_build = world.precise;
  const Execution first = world.plan().execution;
  EXPECT_EQ(world.plan().execution, first);
  world.precise = build_of_k(false, true);
  EXPECT_NE(world.plan().execution, first);
}

TEST(Planning, AKernelWithManyAccessesHasAShareOfItsLaunchesCompared) {
  World world;
  const compiler::ParameterFacts facts{.accesses = std::vector<compiler::Access>(80)};
  world.signature.parameters.push_back({.facts = &facts});
  world.end_warm_up();
  int compared = 0;
  for (world.request.number = 1; world.request.number <= 1000; ++world.request.number)
    compared += world.plan().compares_with_source ? 1 : 0;
  EXPECT_NEAR(compared, 100, 30);
}

}  // namespace
}  // namespace clsan::launch
