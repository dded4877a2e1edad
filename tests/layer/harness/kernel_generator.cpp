// Statements are of two kinds. A solo statement touches only the work-item's own memory, so any condition may guard
// it. A group statement has barriers, and is reached by a whole work-group or not at all.

#include "harness/kernel_generator.h"

#include <initializer_list>
#include <random>
#include <vector>

namespace clsan::testing {
namespace {

// What a work-item shares follows from its id and from `turn`, which counts its group's exchanges.
constexpr const char* kPrelude = R"(#define SHARED(lane) (in[(lane) + turn % 8] * turn)
#ifdef ALONE
#define LANE (get_global_id(0) % 8)
#define GROUP (get_global_id(0) / 8)
#define SYNC
#define TILE(lane) SHARED(lane)
#define SUM_TILE for (uint lane = 1; lane < 8; lane++) tile[l] += SHARED(lane)
#else
#define LANE get_local_id(0)
#define GROUP get_group_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define TILE(lane) tile[lane]
#define SUM_TILE for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) { SYNC; if (l < reach) tile[l] += tile[l + reach]; }
#endif
#define MEMORY global uint* mine, global Record* record, global const uint* in, local uint* tile, uint n
#define PASS mine, record, in, tile, n
#define LOCALS const uint l = LANE; uint turn = n, own[4] = {l, 1, 2, 3}; Record copy
typedef struct { uint key; uint parts[3]; uint2 pair; } Record;
Record rotated(Record r, uint by) { r.key += r.parts[by % 3]; r.pair = r.pair.yx; return r; }
)";

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string program() {
    std::string text = kPrelude;
    text += "uint solo(MEMORY, uint v) {\nLOCALS;\n" + solos(2, {"return v;"}) + "return v + own[v % 4];\n}\n";
    has_solo_ = true;
    text += "uint together(MEMORY, uint v) {\nLOCALS;\n" + groups(0, {"return v;"}) + "return v;\n}\n";
    has_together_ = true;
    text += R"(kernel void generated(global uint* out, global Record* records, global const uint* in, uint n) {
local uint tile[8];
#ifdef ALONE
// No input is 0. This keeps PoCL 7 from adding barriers to loops, which it gets wrong.
if (in[get_global_id(0) % 16] == 0) return;
#endif
LOCALS;
global uint* mine = out + get_global_id(0) * 4;
global Record* record = records + get_global_id(0);
uint v = in[get_global_id(0) % 16];
)";
    text += groups(2, {"return;"});
    text += solos(1, {"return;"});
    return text + "mine[0] += v + own[v % 4];\n}\n";
  }

 private:
  /// The jumps that may be taken from a place. There is always a way to return.
  using Jumps = std::vector<std::string>;

  unsigned below(std::size_t limit) { return random_() % limit; }
  std::string number(unsigned limit) { return std::to_string(below(limit)); }
  std::string one_of(std::initializer_list<std::string> choices) { return choices.begin()[below(choices.size())]; }

  /// The same in a whole group, though the last has to be voted on.
  std::string uniform_condition() {
    return one_of({"n > " + number(3), "(n & 1) == " + number(2), "GROUP != n", "in[n] % 3 != 0", "l < 8 * (n & 1)"});
  }

  std::string any_condition() {
    return one_of({uniform_condition(), "l == " + number(2), "l > " + number(7), "v % 3 == 0", "mine[1] & 2"});
  }

  std::string value() {
    return one_of({"v", "l", "in[v % 16]", "in[n]", "mine[v % 4]", "own[v % 4]", "record->parts[v % 3]",
                   "record->pair.y", "(v & 1 ? mine[2] : in[l])"});
  }

  /// The start of a loop, up to its brace.
  std::string loop(const std::string& limit) {
    const std::string counter = "i" + std::to_string(++loops_);
    return "for (uint " + counter + " = 0; " + counter + " < " + limit + "; " + counter + "++) {\nv += in[" + counter +
           "];\n";
  }

  static Jumps in_loop(const Jumps& jumps) { return {jumps.front(), "break;", "continue;"}; }

  std::string assignment() {
    const std::string source = value();
    return one_of({"v = v * 5 + " + source, "mine[" + number(4) + "] += " + source, "mine[v % 4] = " + source,
                   "own[v % 4] ^= " + source, "record->parts[l % 3] += " + source,
                   "copy = *record; copy.key += " + source + "; *record = copy",
                   "*record = rotated(*record, " + source + ")", has_solo_ ? "v = solo(PASS, v)" : "v++"}) +
           ";\n";
  }

  // Each part is added in a statement of its own, so that a seed means the same to every C++ compiler.
  std::string solo(int depth, const Jumps& jumps) {
    const unsigned sort = below(depth > 0 ? 8 : 4);
    if (sort < 3) return assignment();
    if (sort >= 6) {
      const std::string start = loop(one_of({"n", "3", "l % 3", "in[l] % 4"}));
      return start + solos(depth - 1, in_loop(jumps)) + "}\n";
    }
    std::string text = "if (" + any_condition() + ") ";
    if (sort == 3) return text + jumps[below(jumps.size())] + "\n";
    text += "{\n" + solos(depth - 1, jumps) + "}\n";
    return sort == 4 ? text : text + "else {\n" + solos(depth - 1, jumps) + "}\n";
  }

  std::string solos(int depth, const Jumps& jumps) {
    std::string text;
    for (unsigned left = 1 + below(2); left > 0; --left) text += solo(depth, jumps);
    return text;
  }

  std::string exchange() {
    return one_of({"turn++;\ntile[l] = SHARED(l);\nSYNC;\nv += TILE((l + n + 1) % 8);\nSYNC;\n",
                   "turn++;\ntile[l] = SHARED(l);\nSUM_TILE;\nif (l == 0) mine[3] += tile[0];\nSYNC;\n",
                   "turn++;\nif (l == n) tile[l] = SHARED(l);\nSYNC;\nv ^= TILE(n);\nSYNC;\n",
                   "turn++;\nif (l > n) tile[l] = SHARED(l); else mine[v % 4] ^= v;\nSYNC;\nv -= TILE(7);\nSYNC;\n",
                   has_together_ ? "v = together(PASS, v);\n" : "SYNC;\n"});
  }

  std::string group(int depth, const Jumps& jumps) {
    const unsigned sort = depth > 0 ? below(4) : 0;
    if (sort < 2) return exchange();
    if (sort == 2) {
      const std::string start = loop(one_of({"n", "2", "in[n] % 3"}));
      return start + groups(depth - 1, in_loop(jumps)) + "}\n";
    }
    const std::string start = "if (" + uniform_condition() + ") {\n";
    return start + groups(depth - 1, jumps) + "}\n";
  }

  /// A group statement, with solo ones and a jump of the whole group around it.
  std::string groups(int depth, const Jumps& jumps) {
    std::string text;
    if (below(3) == 0) {
      text += "if (" + uniform_condition() + ") ";
      text += jumps[below(jumps.size())] + "\n";
    }
    if (below(2) == 0) text += solo(1, {"v++;"});
    text += group(depth, jumps);
    if (below(2) == 0) text += solo(1, {"v++;"});
    if (depth == 2) text += group(1, jumps);
    return text;
  }

  std::mt19937 random_;
  unsigned loops_ = 0;
  bool has_solo_ = false;
  bool has_together_ = false;
};

}  // namespace

std::string generate_kernel(unsigned seed) { return Generator{seed}.program(); }

}  // namespace clsan::testing
