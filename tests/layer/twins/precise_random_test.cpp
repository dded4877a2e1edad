// Generated kernels whose accesses are known. CLSAN_TEST_SEED picks other ones.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

using std::to_string;

constexpr int kItems = 4;
constexpr int kArrays = 12;
constexpr int kSites = 60;

struct Type {
  std::string name;
  int size;
  bool is_scalar = true;
};

/// An argument of the kernel, or one of its variables.
struct Array {
  std::string name;
  std::string space;
  bool is_argument;
  Type type;
  int length;

  [[nodiscard]] std::string pointer() const { return space + " " + type.name + "*"; }
  [[nodiscard]] int bytes() const { return length * type.size; }
};

/// A statement about `$P`, `$I` and `$T`: the pointer, the index and the type.
struct Form {
  std::string code;
  bool writes;
  int lanes = 1;
};

/// An expression, and its value in each work-item.
struct Index {
  std::string code;
  std::array<int, kItems> values;
};

std::string replaced(std::string text, const std::string& name, const std::string& value) {
  for (size_t at = 0; (at = text.find(name)) != std::string::npos;) text.replace(at, name.size(), value);
  return text;
}

/// The mark for the finding that these accesses deserve, or nothing.
std::string truth(const Array& array, const Form& form, const Index& index) {
  const int size = form.lanes * array.type.size;
  // By how far each sticks out. At the same distance the end goes before the front, and then the first work-item.
  std::vector<std::tuple<int, bool, int>> misses;
  for (int item = 0; item < kItems; ++item) {
    const int offset = index.values.at(item) * size;
    if (offset < 0) misses.emplace_back(-offset, true, item);
    if (offset + size > array.bytes()) misses.emplace_back(offset + size - array.bytes(), false, item);
  }
  if (misses.empty()) return "";
  const int item = std::get<2>(std::ranges::min(misses));
  return std::string("  //> ") + (form.writes ? "oob-write" : "oob-read") +
         "; offset=" + to_string(index.values.at(item) * size) + "; count=" + to_string(misses.size()) +
         "; access_size=" + to_string(size) + "; buffer_size=" + to_string(array.bytes()) + "; work_item=[" +
         to_string(item) + ",0,0]; " + (array.is_argument ? "arg_name=" + array.name : "message~ " + array.name + ",");
}

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {
    for (int i = 0; i < kArrays; ++i) add_array(i);
    for (int i = 0; i < kSites; ++i) add_site(i);
  }

  [[nodiscard]] std::string source() const {
    return helpers_ + "kernel void k(global const int* table" + parameters_ + ") {\nconst int id = get_local_id(0);\n" +
           body_ + "}\n";
  }

  void launch(Session& cl) {
    cl_kernel kernel = cl.kernel("k", source().c_str());
    with(kernel, cl.buffer(table_.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, table_.data()));
    cl_uint next = 1;
    for (const Array& array : arrays_) {
      if (!array.is_argument) continue;
      const size_t size = array.bytes();
      must(array.space == "local" ? set_argument(kernel, next++, Local{size})
                                  : set_argument(kernel, next++, cl.buffer(size)));
    }
    cl.launch(kernel, {.global = kItems, .local = kItems});
    cl.finish();
  }

 private:
  // The standard fixes the engine's numbers, but not those of its distributions.
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  void add_array(int number) {
    const std::array<const char*, 6> spaces{"global", "constant", "local", "constant", "local", "private"};
    const Type type = one_of<Type>(
        {{"uchar", 1}, {"short", 2}, {"int", 4}, {"uint", 4}, {"long", 8}, {"int2", 8, false}, {"uint4", 16, false}});
    const Array& array = arrays_.emplace_back(
        Array{"a" + to_string(number), spaces.at(number % 6), number % 6 < 3, type, between(2, 12)});
    if (array.is_argument) {
      parameters_ += ", " + array.pointer() + " " + array.name;
    } else {
      body_ += array.space + " " + type.name + " " + array.name + "[" + to_string(array.length) + "]" +
               (array.space == "local" ? ";\n" : " = {0};\n");
    }
  }

  Form form_for(const Array& array) {
    std::vector<Form> forms{{"$T v = $P[$I];", false}, {"$T v = *($P + ($I));", false}};
    if (array.type.is_scalar) forms.push_back({"$T2 v = vload2($I, $P);", false, 2});
    if (array.space == "constant") return one_of(forms);
    forms.insert(forms.end(), {{"$P[$I] = 1;", true}, {"$P[$I] += ($T)2;", true}, {"$P[$I]++;", true}});
    if (array.type.is_scalar) forms.push_back({"vstore2(($T2)1, $I, $P);", true, 2});
    if (array.type.size == 4 && array.space != "private") forms.push_back({"atomic_inc(&$P[$I]);", true});
    return one_of(forms);
  }

  /// The table hides values from the compiler. The other sorts invite it to prove them in range.
  Index index_below(int limit) {
    const int a = between(-1, limit);
    const int b = between(1, limit + 1);
    const auto computed = [](const std::string& code, auto value) {
      return Index{code, {value(0), value(1), value(2), value(3)}};
    };
    switch (between(0, 7)) {
      case 0:
        return computed(to_string(a), [&](int) { return a; });
      case 1:
        return computed("id + " + to_string(a - 2), [&](int id) { return id + a - 2; });
      case 2:
        return computed("id * 5 % " + to_string(b), [&](int id) { return id * 5 % b; });
      case 3:
        return computed("id * 5 & " + to_string(b), [&](int id) { return id * 5 & b; });
      default:
        return from_table(limit, one_of<int>({0, 0, 2, 100000}));
    }
  }

  Index from_table(int limit, int reach) {
    Index index{"table[" + to_string(table_.size()) + " + id]"};
    for (int& value : index.values) table_.push_back(value = between(-reach, limit - 1 + reach));
    return index;
  }

  /// Statements that leave the array's address in `p`.
  std::string route_to(const Array& array, const std::string& helper) {
    const std::string pointer = array.pointer();
    std::vector<std::string> routes{
        "$Q p = $A;",
        "$Q far = &$A[50]; $Q p = far - 50;",
        "$Q p = id < 0 ? 0 : $A;",
        "$Q p = $A - 3; for (int i = 0; i < 3; i++) p++;",
        "$Q p = ($Q)((" + array.space + " char*)$A + 16) - 16 / sizeof *p;",
        "$Q p = " + helper + "($A);",
    };
    // A stored pointer is known by where it points, and the start of one array may be the end of another.
    if (array.is_argument) routes.emplace_back("struct { $Q held; } box = {$A + 1}; $Q p = box.held - 1;");
    const std::string route = one_of(routes);
    if (route.find(helper) != std::string::npos)
      helpers_ += pointer + " " + helper + "(" + pointer + " p) { return p; }\n";
    return replaced(replaced(route, "$Q", pointer), "$A", array.name);
  }

  void add_site(int number) {
    const Array array = one_of(arrays_);
    const Form form = form_for(array);
    const Index index = index_below(array.length / form.lanes);
    const auto access = [&](const std::string& pointer, const std::string& at) {
      return replaced(replaced(replaced(form.code, "$T", array.type.name), "$P", pointer), "$I", at);
    };
    const std::string mark = truth(array, form, index) + "\n";
    const std::string helper = "use" + to_string(number);
    const int way = between(0, 4);
    if (way < 2) {
      body_ += "{ " + access(array.name, index.code) + " }" + mark;
      return;
    }
    body_ += "{ " + route_to(array, "pass" + to_string(number)) + " ";
    if (way < 4) {
      body_ += access("p", index.code) + " }" + mark;
    } else {
      helpers_ += "void " + helper + "(" + array.pointer() + " p, int i) { " + access("p", "i") + " }" + mark;
      body_ += helper + "(p, " + index.code + "); }\n";
    }
  }

  std::mt19937 random_;
  std::vector<Array> arrays_;
  std::vector<int> table_{0};
  std::string helpers_;
  std::string parameters_;
  std::string body_;
};

TEST(PreciseRandom, FindingsAreExactlyTheAccessesThatMissed) {
  const char* chosen = std::getenv("CLSAN_TEST_SEED");
  const unsigned first = chosen ? std::stoul(chosen) : 1;
  for (unsigned seed = first; seed < first + 3; ++seed) {
    RandomKernel kernel(seed);
    const Result result = run({.mode = Mode::precise}, [&](Session& cl) { kernel.launch(cl); });
    EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), RanOnlyTwins(), FindsWhatIsMarkedIn(kernel.source())))
        << "seed " << seed << "\n"
        << kernel.source();
  }
}

}  // namespace
}  // namespace clsan::testing
