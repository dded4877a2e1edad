#include <algorithm>

#include "tool.h"

namespace clsan::compiler {
namespace {

/// For work-item 5 of a launch with n = 10. The rows keep clear of overflow.
std::int64_t value_of(const Formula& formula) {
  const auto at = [&](int index) { return value_of(formula.operands.at(index)); };
  switch (formula.op) {
    using enum Formula::Op;
    case constant:
      return formula.value;
    case argument:
      return 10;
    case global_id:
      return 5;
    case convert:
      return formula.bits == 8 ? at(0) & 0xff : at(0);
    case negate:
      return -at(0);
    case logical_not:
      return at(0) == 0;
    case add:
      return at(0) + at(1);
    case subtract:
      return at(0) - at(1);
    case multiply:
      return at(0) * at(1);
    case remainder:
      return at(0) % at(1);
    case shift_left:
      return at(0) << at(1);
    case bit_and:
      return at(0) & at(1);
    case min:
      return std::min(at(0), at(1));
    case less:
      return at(0) < at(1);
    case less_equal:
      return at(0) <= at(1);
    case equal:
      return at(0) == at(1);
    case logical_and:
      return at(0) && at(1);
    case logical_or:
      return at(0) || at(1);
    case select:
      return at(0) ? at(1) : at(2);
    default:
      throw std::runtime_error("an operation that no row should need");
  }
}

struct Row {
  std::string body;
  std::string accesses;  ///< Such as "r20+4 w?+4 ": what is done, the offset and the size.
};

void expect_accesses(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    const ParameterFacts facts =
        first_parameter({.source = "typedef struct { int a; int3 v; int tail[2]; } S;\n"
                                   "int limit(int i, int n) { if (i >= n) return n - 1; return i; }\n"
                                   "int murky(int i, global int *d) { if (*d) return 0; return i; }\n"
                                   "void put(global int *a, int i) { if (i < 0) return; a[i] = 0; }\n"
                                   "kernel void k(global int *p, global int *d, int n) { int i = get_global_id(0); " +
                                   row.body + "}"});
    std::string found;
    for (const Access& access : facts.accesses) {
      if (!std::ranges::all_of(access.guards, value_of)) continue;
      found += std::string(access.reads ? "r" : "") + (access.writes ? "w" : "") +
               (access.offset ? std::to_string(value_of(*access.offset)) : "?") + "+" + std::to_string(access.size) +
               " ";
    }
    EXPECT_EQ(found, row.accesses) << row.body;
  }
}

TEST(Accesses, FollowArithmeticOnIndicesAndPointers) {
  expect_accesses({{"p[i] = p[i - 6];", "r-4+4 w20+4 "},
                   {"i *= 2; i++; p += n; p[i] += 1;", "rw84+4 "},
                   {"*p++ = 0; *p-- = 0; *(2 + p) = 0;", "w0+4 w4+4 w8+4 "},
                   {"p[mad24(i, n, min(i, 2))] = 0;", "w208+4 "},
                   {"p[1 << (i + 32)] = 0;", "w128+4 "},
                   {"p[(uchar)(i + 256)] = 0;", "w20+4 "},
                   {"p[*d] = 0;", "w?+4 "},
                   {"int *a = &i; *a = 0; p[i] = 0;", "w?+4 "},
                   {"global int *a = &p[i]; *d = sizeof(p[n]);", ""}});
}

TEST(Accesses, CountFromMembersAndVectors) {
  expect_accesses({{"*d = ((global S *)p)[1].v.y;", "r64+8 "},
                   {"int3 v = ((global S *)p)->v;", "r16+12 "},
                   {"((global S *)p)->tail[i] = 0;", "w52+4 "},
                   {"*d = ((global int4 *)p)[1].hi.x + ((global int4 *)p)[0][1];", "r16+12 r0+8 "},
                   {"vstore2(vload3(i, p).xy, 1, p);", "r60+12 w8+8 "},
                   {"atomic_inc(&p[i]);", "rw20+4 "}});
}

TEST(Accesses, OfABuiltInNeedItsWholeNameAndNoDefinition) {
  const auto accesses_of = [](const std::string& before, const std::string& body) {
    return first_parameter({.source = before + "kernel void k(global int *p) { " + body + "}"}).accesses;
  };
  EXPECT_TRUE(accesses_of("", "atomic_inc(p);").at(0).is_atomic);
  EXPECT_FALSE(accesses_of("void atomic_inc(global int *p, int i) { p[i]++; }", "atomic_inc(p, 1);").at(0).is_atomic);
  EXPECT_THAT(accesses_of("int vload2_x(int i, global int *p);", "vload2_x(1, p);"), ::testing::IsEmpty());
  const std::string product = "__attribute__((overloadable)) int min(int a, int b) { return a * b; }";
  EXPECT_EQ(value_of(accesses_of(product, "p[min(2, 3)] = 0;").at(0).offset.value()), 24);
  EXPECT_EQ(value_of(accesses_of(product, "p[min(2L, 3L)] = 0;").at(0).offset.value()), 8);
}

TEST(Accesses, KeepToTheirGuards) {
  expect_accesses({{"if (i < n) p[1] = 0; else p[2] = 0; p[3] = 0;", "w4+4 w12+4 "},
                   {"if (i < n) return; p[0] = 0;", ""},
                   {"if (i < n) { if (i == 4) return; } p[0] = 0;", "w0+4 "},
                   {"if (i < n) { if (i == 5) return; } p[0] = 0;", ""},
                   {"if (i < n) i = 1; p[i] = 0;", "w4+4 "},
                   {"*d = i > n ? p[1] : p[2];", "r8+4 "},
                   {"*d = i > n && p[1]; *d = i > n || p[2];", "r8+4 "},
                   {"if (0 && p[1]) p[2] = 0;", ""}});
}

TEST(Accesses, AreDroppedUnderUnknownControl) {
  expect_accesses({{"if (*d) p[1] = 0; p[2] = 0;", "w8+4 "},
                   {"if (*d) return; p[2] = 0;", ""},
                   {"if (*d) i = 0; p[i] = 0;", "w?+4 "},
                   {"if (p) p[0] = 0;", ""},
                   {"switch (n) { case 1: p[1] = 0; break; } p[2] = 0;", "w8+4 "},
                   {"if (i < n) goto end; p[1] = 0; end:;", ""},
                   {"while (*d) { if (d[1]) return; } p[0] = 0;", ""}});
}

TEST(Accesses, IncludeTheFirstAndLastIterationOfACountingLoop) {
  expect_accesses({{"for (int j = 0; j < n; j++) p[j] = 0;", "w0+4 w36+4 "},
                   {"for (int j = 1; j <= n; j += 4) p[j] = 0;", "w4+4 w36+4 "},
                   {"for (int j = n; j < i; j++) p[j] = 0;", ""},
                   {"for (int j = 0; j < n; j++) { p[j] = 0; if (*d) break; }", "w0+4 "},
                   {"for (int j = 0; j < n; j++) { p[j] = 0; n--; }", "w0+4 "},
                   {"for (int j = 0; j < n; j++) p[i++] = 0; p[i] = 0;", "w20+4 w?+4 "},
                   {"for (int j = 0; j < n; j++) { if (j == 0) continue; p[j - 1] = 0; }", ""}});
}

TEST(Accesses, FollowHelpers) {
  expect_accesses({{"put(p + 1, i); put(p, -i); p[0] = 0;", "w24+4 w0+4 "},
                   {"p[limit(i + n, n)] = p[limit(i, n)];", "r20+4 w36+4 "},
                   {"p[murky(i, d)] = 0;", "w?+4 "}});
}

}  // namespace
}  // namespace clsan::compiler
