#include "tool.h"

namespace clsan::compiler {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The source has X where the faulty and the corrected form differ.
struct Twins {
  std::string source;
  std::string faulty;
  std::string corrected;
  std::string says;
};

void expect_flaw_of_p(Flaw::Kind kind, const Twins& twins) {
  SCOPED_TRACE(twins.source + " with " + twins.faulty);
  const Facts facts = facts_of({.source = "#define X " + twins.faulty + "\n" + twins.source});
  EXPECT_THAT(facts.errors, IsEmpty());
  ASSERT_EQ(facts.flaws.size(), 1);
  const Flaw& flaw = facts.flaws[0];
  EXPECT_EQ(flaw.kind, kind);
  EXPECT_EQ(std::tie(flaw.kernel, flaw.arg_name, flaw.position.line), std::make_tuple("k", "p", 2));
  EXPECT_THAT(flaw.message + " " + flaw.hint, HasSubstr(twins.says));
  for (const KernelFacts& kernel : facts.kernels) EXPECT_TRUE(kernel.parameters[0].may_write);
  first_parameter({.source = "#define X " + twins.corrected + "\n" + twins.source});
}

TEST(Flaws, ACastIntoAnotherAddressSpaceNamesItsParameter) {
  const Twins rows[] = {
      {"typedef struct { int a; } H; kernel void k(global int *p) { X H *h = (X H *)p; h->a = 0; }", "", "global",
       "(global H *)p"},
      {"kernel void k(int n, global int *p) { global int *r = p + n; *(X char *)(n + r) = 0; }", "local", "global",
       "(global char *)(n + r)"},
      {"void f(global int *a) { *(X char *)&a[1] = 0; } kernel void k(global int *q, global int *p) { f(p); }", "",
       "global", "(argument 1)"},
      {"int f(X const int *a) { return *a; } kernel void k(constant int *p) { f(p); }", "", "constant",
       "parameter as constant const int *"},
      {"kernel void k(local int *p) { X int *a = p; }", "global", "local", "variable as local int *"},
      {"kernel void k(global int *p) { X int *a; a = p; }", "", "global", "variable as global int *"},
      {"X int *f(global int *a) { return a; } kernel void k(global int *p) { f(p); }", "", "global", "is returned as"},
  };
  for (const Twins& twins : rows) expect_flaw_of_p(Flaw::Kind::address_space_cast, twins);
}

TEST(Flaws, NullAndGenericPointersMayBeCast) {
  EXPECT_TRUE(
      first_parameter({.source = "kernel void k(global int *p) { global int *a = (global int *)NULL; *p = 0; }"})
          .may_write);
  first_parameter({.source = "kernel void k(global int *p) { *(char *)p = 0; }", .options = "-cl-std=CL2.0"});
}

TEST(Flaws, AKernelThatDoesNotReachOneKeepsItsFacts) {
  const Facts facts =
      facts_of({.source = "void f(global int *a) { *(int *)a = 0; } kernel void k(global int *p) { *p = 0; }"});
  EXPECT_EQ(facts.flaws.at(0).kernel, "");
  EXPECT_FALSE(facts.kernels.at(0).parameters[0].may_read);
}

TEST(Flaws, AForbiddenParameterIsNamedWithTheTypeToUse) {
  const std::string plain = "kernel void k(X p) {}";
  const Twins rows[] = {
      {plain, "size_t", "global size_t *", "ulong p"},
      {plain, "ptrdiff_t", "long", "as long p"},
      {plain, "bool", "global bool *", "uchar p"},
      {plain, "half", "global half *", "float p"},
      {plain, "event_t", "int", "event_t"},
      {plain, "const float *", "constant float *", "global const float *p"},
      {plain, "private int *", "local int *", "global int *p"},
      {plain, "global int *global *", "global int *", "pointer to a pointer"},
      {"typedef X I; kernel void k(I p); kernel void k(I p) {}", "uintptr_t", "ulong", "uintptr_t"},
      {"struct S { int a; union { X b[2]; } in; }; kernel void k(struct S p) {}", "bool", "uchar", "Member in.b of p"},
      {"struct S { X a; }; kernel void k(struct S p) {}", "global int *", "int", "Member a of p"},
  };
  for (const Twins& twins : rows) expect_flaw_of_p(Flaw::Kind::arg_declaration, twins);
}

TEST(Flaws, EveryForbiddenParameterIsReported) {
  const Facts facts = facts_of({.source = "kernel void k(size_t a, int b, bool c, int *d) {}"});
  EXPECT_EQ(facts.flaws.size(), 3);
  EXPECT_THAT(facts.errors, IsEmpty());
}

TEST(Flaws, WhatTheDialectAllowsIsNone) {
  first_parameter({.source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(half p) {}"});
  first_parameter({.source = "struct S { global int *a; }; kernel void k(struct S p) {}", .options = "-cl-std=CL2.0"});
}

}  // namespace
}  // namespace clsan::compiler
