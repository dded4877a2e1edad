// Which kernels are data-oblivious, and which of their arguments matter.

#include "tool.h"

namespace clsan::compiler {
namespace {

constexpr const char* kNotOblivious = "not oblivious";

/// Such as "n m&1 in groups written".
std::string verdict_on(const std::string& body, const std::string& before = "", const std::string& options = "") {
  const std::string source = before + R"(
    kernel void k(int n, uint m, float alpha, global float* out, global const float* in, global int* ints,
                  local int* scratch) {
      local float tile[64];
      const int i = get_global_id(0);)" +
                             body + "}";
  const Twin twin = twin_of({.program = {{Unit{.source = source, .options = options}}}, .passes = {kRacesPass}});
  if (!twin.failure.empty()) return twin.failure;
  const auto& oblivious = twin.kernels.back().oblivious;
  if (!oblivious) return kNotOblivious;
  std::string words;
  for (const auto& [index, bits] : oblivious->scalars) {
    words += std::string{" "} + std::array{"n", "m", "alpha"}.at(index);
    if (bits != Obliviousness::kAllBits) words += "&" + std::to_string(bits & 0xFF);
  }
  for (const std::uint32_t index : oblivious->buffers) words += std::array{" out", " in", " ints"}.at(index - 3);
  words +=
      std::string{oblivious->depends_on_groups ? " groups" : ""} + (oblivious->needs_written_buffers ? " written" : "");
  return words.empty() ? words : words.substr(1);
}

struct Case {
  const char* name;
  const char* body;
  const char* verdict;
  const char* before = "";
};

// clang-format off
constexpr Case kCases[] = {
  {"ArithmeticDoesNotMatter", "out[i] = alpha * in[i] + n;", ""},
  {"AGuardMatters", "if (i >= n) return; out[i] = alpha;", "n"},
  {"ALoopMatters", "float sum = 0; for (uint k = 0; k < m; k++) sum += in[k]; out[i] = sum;", "m"},
  {"AFloatMattersIfItGuardsALoad", "out[i] = alpha == 0 ? 0 : in[i];", "alpha"},
  {"ATileNeedsItsGroups", "tile[get_local_id(0)] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[0];", "groups"},
  {"FenceFlagsMatter", "barrier(n);", "n"},
  {"OnlyTheParityOfAStepMatters", "const uint step = m; out[2 * i + step % 2] = in[i + (n & 6)] + m;", "n&6 m&1"},
  {"AllOfAStepMattersOnceItChanges", "m /= 3; out[m % 2] = 0;", "m"},
  {"AllOfAStepMattersModuloThree", "out[m % 3] = 0;", "m"},
  {"ATableIsNoData", "out[offsets[i % 2]] = offsets[ints[i]];", "", "constant int offsets[] = {3, 1};"},
  {"EachCallOfAHelperIsFollowedAlone", "ints[twice(i + n)] = twice(ints[i]);", "n", "int twice(int x) { return x + x; }"},
  {"AnAtomicAtAFixedAddress", "out[i] = atomic_add(ints + n, ints[i]);", "n"},
  {"AnAsyncCopy", "event_t e = async_work_group_copy(tile, in, n, 0); wait_group_events(1, &e);", "n"},

  {"ALoadedIndex", "out[ints[i]] = 0;", "ints"},
  {"ALoadedOffsetOfAVector", "out[i] = vload2(ints[i], in).x;", "ints"},
  {"ALoadedLane", "((global float4*)out)[i][ints[i]] = 0;", "ints"},
  {"AnIndexThroughAPrivateArray", "int a[2] = {0, 0}; a[n] = ints[i]; out[a[0]] = 0;", "n ints"},
  {"AnIndexThroughThePlaceOfAStore", "int a[2] = {0, 0}; a[ints[i]] = 1; out[a[0]] = 0;", "ints"},
  {"AnIndexThroughAPointer", "int j = 0, l = 0; int* p = n ? &l : &j; *p = ints[i]; out[j] = 0;", "n ints"},
  {"AnIndexThroughAHelper", "int j = 0; set(&j, ints[i]); out[j] = 0;", "ints", "void set(int* p, int x) { *p = x; }"},
  {"AnIndexThroughAVectorStore", "int a[2] = {0, 0}; vstore2(ints[i], 0, a); out[a[0]] = 0;", "ints"},
  {"AnIndexFromTheLastTurn", "int j = 0; for (int k = 0; k < n; k++) { out[j] = 0; j = ints[k]; }", "n ints"},
  {"AnIndexFromABranch", "int j = 0; if (in[i] > 0) j++; out[j] = 0;", "in"},
  {"AnIndexFromAnEarlyReturn", "out[sign_of(in[i])] = 0;", "in", "int sign_of(float x) { if (x < 0) return 1; return 0; }"},
  {"AChosenPointer", "*(in[i] > 0 ? out : out + 1) = 0;", "in"},
  {"AConditionalLoad", "out[i] = in[i] > 0 && in[i + 1] > 0;", "in"},
  {"AConditionalBarrier", "if (in[0] > 0) barrier(CLK_LOCAL_MEM_FENCE);", "in"},
  {"AReturn", "if (in[i] > 0) return; out[i] = 0;", "in"},
  {"ABreak", "for (int k = 0; k < n; k++) { out[k] = 0; if (in[0] > 0) break; }", "n in"},
  {"AContinueInASwitch", "const int x = ints[i]; for (int k = 0; k < n; k++) { switch (x) { case 1: continue; } out[k] = 0; }", "n ints"},
  {"AGoto", "if (in[i] > 0) goto end; out[i] = 0; end:;", "in"},
  {"ALoadedCountOfACopy", "event_t e = async_work_group_copy(tile, in, ints[0], 0); wait_group_events(1, &e);", "ints"},
  {"TheIndicesOfASparseMatrix", "float sum = 0; for (int k = ints[i]; k < ints[i + 1]; k++) sum += in[ints[k]]; out[i] = sum;", "ints"},
  {"EitherOfTwoBuffers", "global const int* p = n ? ints : (global const int*)in; out[p[i]] = 0;", "n in ints"},
  {"AMaskAroundValuesFromBuffers", "if (ints[i]) { float x = in[i]; out[i] = x * x; }", "ints"},
  {"AValueThatIsTestedAndThenRounded", "float x = in[i]; if (x > 0) out[i] = 3 * x + 1;", "in"},

  {"AnIndexThatTheKernelMayChange", "out[ints[i]] = 0; ints[n] = 0;", kNotOblivious},
  {"AnIndexThatAHelperMayChange", "out[ints[i]] = 0; clear(ints);", kNotOblivious, "void clear(global int* p) { vstore2(0, 0, p); }"},
  {"AnIndexThatACopyMayChange", "out[ints[i]] = 0; event_t e = async_work_group_copy(ints, scratch, 1, 0); wait_group_events(1, &e);", kNotOblivious},
  {"AnIndexFromALocalArgument", "out[scratch[0]] = 0;", kNotOblivious},
  {"ARoundedCondition", "if (in[i] * in[i] + alpha < 1) out[i] = 0;", kNotOblivious},
  {"ARoundedSum", "float x = in[i]; x += alpha; out[(int)x] = 0;", kNotOblivious},
  {"ARoundedStep", "int j = 0; j += in[i]; out[j] = 0;", kNotOblivious},
  {"AnIndexThroughASecondResult", "int j = 0; frexp(in[i], &j); out[j] = 0;", kNotOblivious},
  {"ARoundedIncrement", "float x = in[i]; x++; if (x > 2) out[i] = 0;", kNotOblivious},
  {"ARoundedBuiltIn", "if (length(vload2(i, in)) < 1) out[i] = 0;", kNotOblivious},
  {"AnIndexThroughLocalMemory", "tile[0] = in[i]; out[(int)tile[0]] = 0;", kNotOblivious},
  {"AnIndexFromAnAtomic", "out[atomic_inc(ints)] = 0;", kNotOblivious},
  {"AnIndexFromAnAddress", "out[(size_t)in % 4] = 0;", kNotOblivious},
  {"AnIndexThatNothingMayHaveSet", "int a[2]; int* p = a; p[n] = 0; out[a[0]] = 0;", kNotOblivious},
  {"AStoredPointer", "global float* p[] = {out}; p[0][i] = 0;", kNotOblivious},
  {"AnOrderOfBuffers", "if (out < in) out[i] = 0;", kNotOblivious},
  {"AConditionalStore", "if (out[i] < 0) out[i] = 0;", kNotOblivious},
  {"Assembly", "__asm__ volatile(\"\");", kNotOblivious},
  {"AnUnknownFunction", "out[i] = elsewhere();", kNotOblivious, "float elsewhere(void);"},

  {"ARelu", "float x = tile[n]; out[i] = x > 0 ? x : 0.1f * x;", "n"},
  {"AReluThatLoadsTwice", "out[i] = tile[n] > 0 ? tile[n] : 0;", "n"},
  {"AReluOfLanes", "float4 x = tile[n]; out[i] = select((float4)0, x, x > 0).y;", "n"},
  {"AMaximumWithItsIndex", "float best = tile[0]; int at = 0; for (int k = 0; k < n; k++) { float x = tile[k]; if (fabs(x) > best) { best = x; at = k; } } ints[i] = at;", "n"},
  {"AScalarThatDiscardsMatters", "float x = tile[0]; out[i] = n ? x : 0; ints[i] = (int)x * m;", "n m"},
  {"DataThatDiscardsWhatABufferGave", "float x = in[i]; out[i] = ints[i] ? x : 0;", "written"},
  {"AProductOfLoadedIntegers", "ints[i] = ints[i + 1] * ints[i + 2];", "written"},
  {"DataThatDiscardsLocalMemory", "float x = tile[0]; out[i] = in[i] > 0 ? x : 0;", "in"},
  {"DataThatSelectsLocalMemory", "out[i] = select(0.0f, tile[0], ints[i]);", "ints"},
  {"DataThatMasksLocalMemory", "ints[i] = (int)tile[0] & ints[i];", kNotOblivious},
  {"DataThatDecidesAnAssignment", "float x; if (in[i] > 0) x = 1; out[i] = x;", "in"},
  {"DataThatChoosesAnElement", "float a[2]; a[0] = 1; out[i] = a[ints[i]];", "ints"},
  {"ATestOfAnotherElement", "float a[2]; a[0] = in[i]; int k = 0; if (a[k] > 0) { k++; a[k] = 0; } out[i] = a[1];", "in"},
  {"ATestThatCancels", "float x = tile[0]; out[i] = x - x < in[i] ? x : 0;", kNotOblivious},
};
// clang-format on

class Oblivious : public ::testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(, Oblivious, ::testing::ValuesIn(kCases), [](const auto& each) { return each.param.name; });

TEST_P(Oblivious, IsAsTheTableSays) { EXPECT_EQ(verdict_on(GetParam().body, GetParam().before), GetParam().verdict); }

TEST(Obliviousness, EndsAtAProgramScopeVariable) {
  EXPECT_EQ(verdict_on("out[i] = step_size;", "global float step_size;", "-cl-std=CL2.0"), kNotOblivious);
}

TEST(Obliviousness, TellsAPrivateArrayFromABufferBehindAGenericPointer) {
  const std::string helper = "void set(int* p, int x) { *p = x; }";
  EXPECT_EQ(verdict_on("int j[1]; set(j, ints[i]); out[j[0]] = 0;", helper, "-cl-std=CL2.0"), "ints");
  EXPECT_EQ(verdict_on("set(ints, 1); out[ints[i]] = 0;", helper, "-cl-std=CL2.0"), kNotOblivious);
}

TEST(Obliviousness, GivesUpOnHelpersThatMultiply) {
  std::string helpers = "int f0(int x) { return x; }";
  for (int level = 1; level <= 40; ++level) {
    const std::string call = "f" + std::to_string(level - 1) + "(x)";
    helpers += "int f" + std::to_string(level) + "(int x) { return ";
    helpers.append(call).append(" + ").append(call).append("; }");
  }
  EXPECT_EQ(verdict_on("out[f4(n)] = 0;", helpers), "n");
  EXPECT_EQ(verdict_on("out[f40(n)] = 0;", helpers), kNotOblivious);
}

}  // namespace
}  // namespace clsan::compiler
