#include "tool.h"

namespace clsan::compiler {
namespace {

ParameterFacts used_by(const std::string& body) {
  return first_parameter({.source = "void elsewhere(global float *a);\n"
                                    "void copy(global float *to, global float *from) { *to = *from; }\n"
                                    "global float *next(global float *a) { return a + 1; }\n"
                                    "float twice(float x) { return 2 * x; }\n"
                                    "kernel void k(global float *p, global float *q, local float *l, int n) {" +
                                    body + "}"});
}

TEST(Parameters, SeeThroughTypedefs) {
  const auto facts = first_parameter({.source = "typedef float3 V; kernel void k(global const V *restrict p) {}"});
  EXPECT_EQ(std::tie(facts.name, facts.type, facts.built_in, facts.size), std::make_tuple("p", "V", "float3", 16));
  EXPECT_EQ(facts.kind, ParameterFacts::Kind::global);
  EXPECT_TRUE(facts.is_const);
}

TEST(Parameters, HaveTheDeviceLayout) {
  const auto facts = first_parameter(
      {.source = "typedef struct tag { char c; struct { int a[3]; long b; } in; } S; kernel void k(S s) {}"});
  ASSERT_TRUE(facts.layout);
  EXPECT_THAT(facts.layout->names, ::testing::ElementsAre("S", "tag"));
  std::string members;
  for (const Member& m : facts.layout->members) members += m.type + " " + m.name + "@" + std::to_string(m.offset) + ";";
  EXPECT_EQ(members, "char c@0;int[3] in.a@8;long in.b@24;");
  EXPECT_EQ(facts.size, 32);
}

TEST(Parameters, AreUnreadOrUnwrittenOnlyWhenProven) {
  const std::pair<const char*, const char*> rows[] = {
      {"if (p) q[0] = sizeof p[0];", ""},
      {"q[0] = p[0];", "r"},
      {"p[0] = q[0];", "w"},
      {"p[0]++;", "rw"},
      {"*p++ = 0;", "w"},
      {"global float *a; global float *b; a = b = n ? q : &p[2]; *a = 0;", "w"},
      {"((global float4 *)p)->x = 0;", "w"},
      {"copy(p, q); copy(q, q);", "w"},
      {"copy(q, p);", "r"},
      {"*next(p) = 0;", "w"},
      {"vstore4(vload4(0, q), 0, p);", "w"},
      {"sincos(1.0f, p);", "w"},
      {"atomic_inc((global int *)p);", "rw"},
      {"async_work_group_copy(l, p, 4, 0);", "r"},
      {"elsewhere(p);", "rw"},
      {"*(global float *)(ulong)p = 0;", "rw"},
      {"global float *all[] = {p, q};", "rw"},
      {"global float **a = &p;", "rw"},
      {"struct { global float *a; } s; s.a = p;", "rw"},
      {"*({ p; }) = 0;", "rw"},
  };
  for (const auto& [body, expected] : rows) {
    const ParameterFacts facts = used_by(body);
    EXPECT_EQ(std::string(facts.may_read ? "r" : "") + (facts.may_write ? "w" : ""), expected) << body;
  }
}

TEST(Parameters, AreFloatingOnlyWithArithmeticAndWithoutPunning) {
  const std::pair<const char*, bool> rows[] = {
      {"q[0] = 0.5f * p[0];", true},
      {"float x = p[0]; q[0] = twice(x);", true},
      {"q[0] = sqrt(vload2(0, p).x);", true},
      {"p[0] += 1;", true},
      {"q[0] = p[0];", false},
      {"float x = p[0]; q[0] = x + as_int(x);", false},
      {"float x = p[0]; q[0] = x + *(int *)&x;", false},
      {"union { float f; int i; } u; u.f = p[0]; q[0] = p[1] + u.i;", false},
      {"q[0] = p[0] + *(global int *)p;", false},
  };
  for (const auto& [body, expected] : rows) EXPECT_EQ(used_by(body).used_as_floating, expected) << body;
}

TEST(Parameters, ValuesAreFollowedThroughLocalPointers) {
  const auto facts = first_parameter(
      {.source = "kernel void k(global float* p, local float* l, global float* q) { l[0] = p[0]; q[0] = 2 * l[0]; }"});
  EXPECT_TRUE(facts.used_as_floating);
  EXPECT_FALSE(facts.may_write);
}

TEST(Parameters, AreRecastByCastsAndVectorLoads) {
  EXPECT_TRUE(used_by("q[0] = vload3(0, p).x;").is_recast);
  EXPECT_TRUE(used_by("q[0] = *(global int *)p;").is_recast);
  EXPECT_FALSE(used_by("q[0] = *(global const float *)p;").is_recast);
}

}  // namespace
}  // namespace clsan::compiler
