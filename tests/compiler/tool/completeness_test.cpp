#include "tool.h"

namespace clsan::compiler {
namespace {

/// Expects the same answer for each body.
void expect_complete(bool expected, const std::vector<std::string>& bodies) {
  std::string source = R"(
    typedef struct { int a; int list[2]; } Record;
    constant int table[2] = {1, 2};
    int elsewhere(int i);
    int twice(int i) { return 2 * i; }
    void put(global int* to, int i) { if (i < 0) return; to[i] = 1; }
    void put_all(global int* to, int n) { while (n--) to[n] = 1; }
  )";
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    source += "kernel void k" + std::to_string(index) +
              "(global int* p, global int* q, global float4* v, global Record* r, write_only image2d_t image, int n) {"
              "int i = get_global_id(0);" +
              bodies[index] + "}\n";
  }
  const Facts facts = facts_of(Unit{.source = source});
  ASSERT_THAT(facts.errors, ::testing::IsEmpty());
  ASSERT_EQ(facts.kernels.size(), bodies.size());
  for (std::size_t index = 0; index < bodies.size(); ++index)
    EXPECT_EQ(facts.kernels[index].lists_all_accesses, expected) << bodies[index];
}

TEST(Completeness, HoldsForIndicesAndGuardsThatNeedNoData) {
  expect_complete(true, {
                            "p[i] += q[i + 1];",
                            "if (i >= n) return; v[i].y = sqrt(v[i].x) * 2.0f;",
                            "if (i > 0 && i < n) r[i].a = *(p + i - 1);",
                            "put(p, twice(i));",
                            "int x = p[i]; if (x > 0) x = 1; for (int k = 0; k < 9; k++) x *= 3; q[i] = x;",
                        });
}

TEST(Completeness, IsLostWithAnyAccessThatIsNotListedExactly) {
  expect_complete(false, {
                             "p[q[i]] = 1;",
                             "if (q[i]) p[i] = 1;",
                             "if (q[i]) return; p[i] = 1;",
                             "p[i] = q[i] ? q[n] : 0;",
                             "p[i] = q[i] && q[n];",
                             "if (q[i]) i = n; p[i] = 1;",
                             "for (int k = 0; k < n; k++) p[k] = 1;",
                             "for (int k = 0; k < n; k++) i++; p[i] = 1;",
                             "put_all(p, n);",
                             "switch (n) { case 1: p[i] = 1; }",
                             "goto end; end: p[i] = 1;",
                             "p[i] = ({ q[n]; });",
                             "(i < n ? p : q)[i] = 1;",
                             "int a[2]; a[n] = 1;",
                             "p[i] = table[n];",
                             "r[i].list[n] = 1;",
                             "int4 lanes = 0; p[i] = lanes[n];",
                             "__real__ i = n; p[i] = 1;",
                             "int* at = &i; *at = n; p[i] = 1;",
                             "((global long*)p)[i] = 1;",
                             "*(global int*)(ulong)n = 1;",
                             "atomic_inc(p + n);",
                             "vstore2((int2)1, i, p);",
                             "write_imagei(image, (int2)(i, n), 0);",
                             "p[mul24(i, n)] = 1;",
                             "p[i] = elsewhere(i);",
                         });
}

}  // namespace
}  // namespace clsan::compiler
