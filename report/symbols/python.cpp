// CPython's API for frames needs the GIL, and may collect garbage and so call OpenCL. Either could deadlock under
// clsan's locks. A thread's own frames stand still while it is in C, so they are read directly, as profilers do.

#include "report/symbols/python.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <locale>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "report/symbols/module.h"
#include "report/symbols/ownership.h"
#include "support/process_wide.h"
#include "support/try_read.h"

namespace clsan::report {
namespace {

using Address = std::uintptr_t;

constexpr std::size_t kMostWalked = 128;
constexpr std::size_t kInnermost = 8;             // Calls that are kept whoever made them.
constexpr std::size_t kMostOwn = 4;               // Of the user's, before the search ends.
constexpr std::size_t kMostRemembered = 1 << 16;  // Texts, and lists of calls.
constexpr std::size_t kTypeOfObject = 8;
constexpr std::size_t kLineTableOfCode = 136;  // Since Python 3.11.
constexpr Address kTagBits = 3;
constexpr std::string_view kNameless = "<string>";  // The file of what exec() or `python -c` has compiled.

/// Offsets of fields in the 64-bit builds that have a GIL. They are fixed for a minor version.
struct Layout {
  std::string_view version;
  std::optional<std::size_t> cframe;  ///< In the thread state. Where there is one, it holds `current_frame`.
  std::size_t current_frame;
  std::size_t previous, code, instruction;  ///< In a frame.
  std::size_t file, name, instructions;     ///< In a code object. Without `instructions`, frames are objects.
};

constexpr auto kLayouts = std::to_array<Layout>({
    {"3.9.", {}, 24, 24, 32, 0, 104, 112, 0},
    {"3.10.", {}, 24, 24, 32, 0, 104, 112, 0},
    {"3.11.", 56, 8, 48, 32, 56, 112, 120, 184},
    {"3.12.", 56, 0, 8, 0, 56, 112, 120, 192},
    {"3.13.", {}, 72, 8, 0, 56, 112, 120, 200},
    {"3.14.", {}, 72, 8, 0, 56, 112, 120, 208},
    {"3.15.", {}, 72, 8, 0, 56, 112, 120, 208},
});

/// None of these functions needs the GIL.
struct Interpreter {
  int (*is_initialized)();
  int (*holds_gil)();
  Address (*thread_state)();
  int (*line_of_frame)(Address frame);
  int (*line_in_code)(Address code, int offset);
  int (*view_bytes)(Address bytes, char** data, ssize_t* size);
  ssize_t (*text_length)(Address text);
  char32_t* (*copy_text)(Address text, char32_t* to, ssize_t room, int copy_null);
  int (*compare_text)(Address text, const char* ascii);
  Address code_type;
  Address bytes_type;
  Layout layout;
  AddressRange module;
};

Address word_at(Address address) { return *reinterpret_cast<const Address*>(address); }

template <typename Symbol>
bool find(Symbol& symbol, const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  // The program must not take this failure for its own.
  if (!found) dlerror();
  symbol = reinterpret_cast<Symbol>(found);
  return found != nullptr;
}

std::optional<Interpreter> find_interpreter() {
  Interpreter python{};
  const char* (*get_version)() = nullptr;
  if (sizeof(Address) != 8 || !find(get_version, "Py_GetVersion") || !find(python.is_initialized, "Py_IsInitialized") ||
      !find(python.holds_gil, "PyGILState_Check") || !find(python.thread_state, "PyGILState_GetThisThreadState") ||
      !find(python.line_of_frame, "PyFrame_GetLineNumber") || !find(python.line_in_code, "PyCode_Addr2Line") ||
      !find(python.text_length, "PyUnicode_GetLength") || !find(python.copy_text, "PyUnicode_AsUCS4") ||
      !find(python.compare_text, "PyUnicode_CompareWithASCIIString") || !find(python.code_type, "PyCode_Type") ||
      !find(python.view_bytes, "PyBytes_AsStringAndSize") || !find(python.bytes_type, "PyBytes_Type")) {
    return std::nullopt;
  }
  const std::string_view version = get_version();
  const auto* layout =
      std::ranges::find_if(kLayouts, [&](const Layout& each) { return version.starts_with(each.version); });
  if (layout == kLayouts.end()) return std::nullopt;
  // Free-threaded builds, and those that trace references, give every object a longer header.
  Address type_type = 0;
  if (!find(type_type, "PyType_Type") || word_at(python.code_type + kTypeOfObject) != type_type) return std::nullopt;
  python.layout = *layout;
  python.module = range_of_module_holding(reinterpret_cast<Address>(get_version));
  return python;
}

const std::optional<Interpreter>& interpreter() {
  static const auto found = find_interpreter();
  return found;
}

/// An interpreter that ends frees its daemon threads' frames. With `may_vanish`, that gives zeros and no crash.
template <std::size_t kCount>
std::array<Address, kCount> words_at(Address address, bool may_vanish) {
  std::array<Address, kCount> words{};
  if (may_vanish) return try_read<std::array<Address, kCount>>(address).value_or(words);
  std::memcpy(words.data(), reinterpret_cast<const void*>(address), sizeof words);
  return words;
}

struct Call {
  Address frame, code, instruction;
};

std::span<const Call> calls_of_this_thread(const Interpreter& python, std::span<Call> room) {
  if (!python.is_initialized()) return {};
  const Layout& layout = python.layout;
  thread_local const bool is_main_thread = gettid() == getpid();
  const bool may_vanish = !is_main_thread && !python.holds_gil();
  const auto follow = [&](Address from, std::size_t offset) {
    return from ? words_at<1>(from + offset, may_vanish)[0] : 0;
  };
  const Address state = python.thread_state();
  Address frame = follow(layout.cframe ? follow(state, *layout.cframe) : state, layout.current_frame);

  std::size_t count = 0;
  while (frame != 0 && count < room.size()) {
    const auto fields = words_at<8>(frame, may_vanish);
    const auto field = [&](std::size_t offset) { return fields.at(offset / sizeof(Address)); };
    room[count++] = {frame, field(layout.code) & ~kTagBits, field(layout.instruction)};
    frame = field(layout.previous);
  }
  // If it has not begun to end by now, all that was read is true. It never frees the code of a thread that it abandons.
  return room.first(python.is_initialized() ? count : 0);
}

std::string utf8_of(const Interpreter& python, Address object) {
  std::u32string wide(static_cast<std::size_t>(python.text_length(object)), U'\0');
  python.copy_text(object, wide.data(), std::ssize(wide), 0);
  std::string text;
  text.reserve(wide.size());
  for (const char32_t& character : wide) {
    // Python keeps a path's undecodable bytes as these surrogates.
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
      text += static_cast<char>(character);
      continue;
    }
    std::array<char8_t, 4> bytes{};
    char8_t* end = bytes.data();
    const char32_t* next = nullptr;
    std::mbstate_t state{};
    std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
        .out(state, &character, &character + 1, next, bytes.begin(), bytes.end(), end);
    text.append(bytes.data(), end);
  }
  return text;
}

/// Python finds a line by decoding the code's table of lines from its start, which takes most of a stack's time. So
/// the answers are kept, for as long as the code at that address has the same table and first line.
class Lines {
 public:
  int of(const Interpreter& python, const Call& call) {
    if (python.layout.instructions == 0) return python.line_of_frame(call.frame);
    const auto offset = static_cast<int>(call.instruction - call.code - python.layout.instructions);
    const auto table = table_of(python, call.code);
    if (!table) return python.line_in_code(call.code, offset);
    if (bytes_ > kMostBytes) *this = {};
    Code& code = by_address_[call.code];
    const int first = python.line_in_code(call.code, -1);
    if (code.first != first || code.table != *table) {
      code = {first, std::string{*table}};
      bytes_ += sizeof code + table->size();
    }
    const auto [known, is_new] = code.by_offset.try_emplace(offset);
    if (is_new) known->second = python.line_in_code(call.code, offset);
    return known->second;
  }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{4} << 20;

  struct Code {
    int first = 0;
    std::string table;
    std::map<int, int> by_offset;
  };

  static std::optional<std::string_view> table_of(const Interpreter& python, Address code) {
    const Address table = word_at(code + kLineTableOfCode);
    if (word_at(table + kTypeOfObject) != python.bytes_type) return std::nullopt;
    char* data = nullptr;
    ssize_t size = 0;
    python.view_bytes(table, &data, &size);
    return std::string_view{data, static_cast<std::size_t>(size)};
  }

  std::unordered_map<Address, Code> by_address_;
  std::size_t bytes_ = 0;
};

bool is_plumbing(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return has("-packages/pyopencl/") || has("-packages/pytools/") || has("-packages/clsan/") ||
         file.starts_with("<pyopencl") || file.starts_with("<generated") || file.starts_with("<frozen ") ||
         file == "<shim>";
}

/// Keeps one copy of each list of calls, and finds a known one without allocating.
class Scripts {
 public:
  std::span<const ScriptFrame> frames_of(const Interpreter& python, std::span<const Call> calls) {
    choose_places(python, calls);
    if (const auto known = by_places_.find(places_); known != by_places_.end()) return known->second;
    if (by_places_.size() == kMostRemembered) return {};
    std::vector<ScriptFrame> frames;
    frames.reserve(places_.size());
    for (const Place& place : places_) frames.push_back({place.line, place.function->utf8, place.file->utf8});
    return by_places_[places_] = std::move(frames);
  }

 private:
  struct Text {
    std::string utf8;
    bool is_plumbing;  ///< As the name of a file, like the next.
    bool is_library;

    auto operator<=>(const Text&) const = default;
  };

  struct Place {
    std::uint32_t line;
    const Text* function;
    const Text* file;

    bool operator==(const Place&) const = default;
  };

  struct Hash {
    std::size_t operator()(const std::vector<Place>& places) const {
      std::size_t hash = 0;
      for (const Place& place : places) hash = 31 * hash + place.line + reinterpret_cast<Address>(place.file);
      return hash;
    }
  };

  /// The innermost calls, and beyond them the user's own with the library function that those called.
  void choose_places(const Interpreter& python, std::span<const Call> calls) {
    places_.clear();
    std::size_t own = 0;
    std::optional<std::pair<Call, const Text*>> passed_over;
    for (std::size_t depth = 0; depth < calls.size(); ++depth) {
      const Call& call = calls[depth];
      const Text* file = file_of(python, call);
      if (!file || (file->utf8 == kNameless && is_inside_library(python, calls.subspan(depth)))) continue;
      if (places_.size() >= kInnermost && file->is_library) {
        if (own > 0) break;
        passed_over = {call, file};
        continue;
      }
      if (const auto called = std::exchange(passed_over, {})) add_place(python, called->first, called->second);
      add_place(python, call, file);
      own += file->is_library ? 0 : 1;
      if (places_.size() >= kInnermost && own >= kMostOwn) break;
    }
  }

  /// Null for a call that stacks leave out.
  const Text* file_of(const Interpreter& python, const Call& call) {
    if (call.code == 0 || word_at(call.code + kTypeOfObject) != python.code_type) return nullptr;
    const Text* file = text_of(python, word_at(call.code + python.layout.file));
    return file && !file->is_plumbing ? file : nullptr;
  }

  /// Whether a library both called the nameless code that `calls` begin in, and was called by it. Such code is not the
  /// user's: the library has generated it, as tinygrad does with its pattern matchers.
  bool is_inside_library(const Interpreter& python, std::span<const Call> calls) {
    if (places_.empty() || !places_.back().file->is_library) return false;
    for (const Call& call : calls) {
      if (const Text* file = file_of(python, call); file && file->utf8 != kNameless) return file->is_library;
    }
    return false;
  }

  void add_place(const Interpreter& python, const Call& call, const Text* file) {
    const int line = lines_.of(python, call);
    const Text* function = line > 0 ? text_of(python, word_at(call.code + python.layout.name)) : nullptr;
    if (function) places_.push_back({static_cast<std::uint32_t>(line), function, file});
  }

  /// Null when there is no room for another.
  const Text* text_of(const Interpreter& python, Address object) {
    // Python uses a freed string's address again, so the address only suggests a text.
    const Text*& suggested = ascii_by_address_.at(object % ascii_by_address_.size());
    const auto is_it = [&](const Text* text) { return text && python.compare_text(object, text->utf8.c_str()) == 0; };
    if (is_it(suggested)) return suggested;
    Text text{utf8_of(python, object), false, false};
    text.is_plumbing = is_plumbing(text.utf8);
    text.is_library = is_library_script(text.utf8);
    if (texts_.size() == kMostRemembered && !texts_.contains(text)) return nullptr;
    const Text* kept = &*texts_.insert(std::move(text)).first;
    if (is_it(kept)) suggested = kept;
    return kept;
  }

  Lines lines_;
  std::set<Text> texts_;
  std::array<const Text*, 4093> ascii_by_address_{};  // A prime, as the addresses are aligned.
  std::unordered_map<std::vector<Place>, std::vector<ScriptFrame>, Hash> by_places_;
  std::vector<Place> places_;
};

}  // namespace

std::span<const ScriptFrame> script_frames() {
  if (!interpreter()) return {};
  std::array<Call, kMostWalked> room;
  const auto calls = calls_of_this_thread(*interpreter(), room);
  std::span<const ScriptFrame> frames;
  ProcessWide<Scripts>::with([&](Scripts& scripts) { frames = scripts.frames_of(*interpreter(), calls); });
  return frames;
}

bool is_in_interpreter(std::uintptr_t address) { return interpreter() && interpreter()->module.holds(address); }

}  // namespace clsan::report
