#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// What clsan-compiler learns from a program's source.
namespace clsan::compiler {

/// A place in the source as the user wrote it. Inside a macro it is where the macro is used.
struct Position {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t length = 0;  ///< Bytes to underline.
  std::string text;          ///< The line, or of a long one the part that quotation.h describes.
  std::string function;      ///< Whose definition holds it, if any.
  /// Where it is in what the driver was given, whatever #line says. `text_hash` is the hash_of_text of that string or
  /// included file.
  std::uint64_t text_hash = 0;
  std::uint32_t offset = 0;
  std::uint32_t line_in_text = 0;
  std::vector<std::string> ignored_kinds;  ///< By the IgnoreComments that cover its line.

  void serialize(auto& archive) {
    archive(file, line, column, length, text, function, text_hash, offset, line_in_text, ignored_kinds);
  }
};

/// A comment such as `// clsan: ignore oob-read`.
struct IgnoreComment {
  std::string file;
  std::uint32_t line = 0;
  std::vector<std::string> kinds;  ///< As written, but in lower case. It is "*" if it names none.

  void serialize(auto& archive) { archive(file, line, kinds); }
};

/// An integer expression that the host can work out for any work-item of a launch, exactly as the device does.
struct Formula {
  enum class Op : std::uint8_t {
    constant,  ///< `value`.
    argument,  ///< The scalar argument with index `value`.
    // For these, `value` is the dimension.
    global_id,
    local_id,
    group_id,
    global_size,
    local_size,
    num_groups,
    global_offset,
    unknown,  ///< Any value. Those with the same `value` are the same one. Only `possible_accesses` have them.
    // One operand.
    convert,
    negate,
    complement,
    logical_not,
    // Two. Comparisons go by the operands' type, and the logical ones look at the second only if they must.
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_xor,
    min,
    max,
    less,
    less_equal,
    equal,
    not_equal,
    logical_and,
    logical_or,
    select,  ///< Three: condition, then, else.
  };

  Op op = Op::constant;
  std::uint8_t bits = 64;  ///< The result's type.
  bool is_signed = true;
  std::int64_t value = 0;
  std::vector<Formula> operands;

  bool operator==(const Formula&) const = default;
  void serialize(auto& archive) { archive(op, bits, is_signed, value, operands); }
};

/// An integer variable that an address depends on.
struct IndexVariable {
  std::string name;
  Formula value;

  void serialize(auto& archive) { archive(name, value); }
};

/// An access through a parameter that certainly happens in each work-item for which all the guards are non-zero.
struct Access {
  Position position;
  bool reads = false;
  bool writes = false;
  std::uint64_t size = 0;
  std::optional<Formula> offset;  ///< In bytes from the parameter, as a signed 64-bit value; absent if it needs data.
  std::vector<Formula> guards;
  bool is_atomic = false;
  std::optional<std::uint64_t> member;  ///< Where the member that it names lies in the outermost struct that it names.
  /// If it names lanes of a vector, a bit for each; none if an index chooses. `offset` is then the vector's, and `size`
  /// reaches to the end of the last lane that is known.
  std::optional<std::uint16_t> lanes;
  std::vector<IndexVariable> variables;  ///< As they are at that access. A possible access has none.

  void serialize(auto& archive) {
    archive(position, reads, writes, size, offset, guards, is_atomic, member, lanes, variables);
  }
};

struct Member {
  std::string name;  ///< Members of nested structs are "outer.inner".
  std::string type;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string built_in;  ///< As for a parameter. Of an array it is that of the elements.

  void serialize(auto& archive) { archive(name, type, offset, size, built_in); }
};

struct Layout {
  std::vector<std::string> names;  ///< Its typedef names and its tag.
  std::uint64_t size = 0;
  std::vector<Member> members;

  void serialize(auto& archive) { archive(names, size, members); }
};

struct ParameterFacts {
  enum class Kind : std::uint8_t { value, global, constant, local, image, sampler, pipe, other };
  enum class ImageAccess : std::uint8_t { none, read_only, write_only, read_write };

  std::string name;
  Kind kind = Kind::value;
  /// The next five describe the value, or what the pointer points to.
  std::string type;        ///< As written, without qualifiers.
  std::string built_in;    ///< The scalar or vector type behind any typedefs, such as "uint" or "float3"; else empty.
  std::uint64_t size = 0;  ///< 0 for void and incomplete types.
  bool is_const = false;
  std::optional<Layout> layout;
  ImageAccess image_access = ImageAccess::none;

  /// False only when proven, also through helpers. A pointer that escapes may do both.
  bool may_read = true;
  bool may_write = true;
  bool may_be_const = false;  ///< IL has no `const`, and nothing is seen to write through it.
  /// Values loaded through it are used in floating-point arithmetic, comparisons or conversions, and neither it nor
  /// they are ever reinterpreted as another type.
  bool used_as_floating = false;
  bool is_recast = false;  ///< It is cast to a pointer to another type, or given to vload or vstore.
  std::vector<Access> accesses;
  /// With KernelFacts::lists_possible_accesses, all that may happen. They have no positions.
  std::vector<Access> possible_accesses;
  std::vector<Formula> misalignments;  ///< Those accesses are aligned if each of these is 0.

  void serialize(auto& archive) {
    archive(name, kind, type, built_in, size, is_const, layout, image_access, may_read, may_write, may_be_const,
            used_as_floating, is_recast, accesses, possible_accesses, misalignments);
  }
};

/// What a kernel divides an integer by, in the work-items for which all the guards are non-zero.
struct Divisor {
  Formula value;
  std::vector<Formula> guards;

  bool operator==(const Divisor&) const = default;
  void serialize(auto& archive) { archive(value, guards); }
};

struct KernelFacts {
  [[nodiscard]] bool is_provable() const { return lists_all_accesses || lists_possible_accesses; }

  std::string name;
  Position position;
  std::vector<ParameterFacts> parameters;
  /// It uses no memory but by the parameters' `accesses`, which all have offsets and happen only under their guards.
  bool lists_all_accesses = false;
  /// Failing that, it uses no memory but by their `possible_accesses`.
  bool lists_possible_accesses = false;
  bool has_state = false;  ///< It uses a program-scope or static variable, which outlives a launch.
  bool uses_sub_groups = false;
  /// A twin's checks of values find nothing if none of these is 0. Absent if it has checks that no formula settles.
  std::optional<std::vector<Divisor>> divisors = std::vector<Divisor>{};
  std::string symbol;             ///< What the driver calls a kernel that came as IL. `name` is then demangled.
  bool depends_on_order = false;  ///< The order in which work-items reach an atomic may show in its results.
  bool approximates = false;      ///< It calls a native_ or half_ function, whose accuracy is the device's choice.
  bool rounds_floats = false;     ///< It converts a floating-point value to an integer.

  void serialize(auto& archive) {
    archive(name, position, parameters, lists_all_accesses, lists_possible_accesses, has_state, uses_sub_groups,
            divisors, symbol, depends_on_order, approximates, rounds_floats);
  }
};

/// A fault in the source itself.
struct Flaw {
  enum class Kind : std::uint8_t { address_space_cast, arg_declaration, uninit_read };

  Kind kind{};
  std::string kernel;  ///< Empty in a helper that no kernel is known to reach.
  std::optional<std::uint32_t> arg_index;
  std::string arg_name;
  Position position;
  std::string message;   ///< Whole sentences.
  std::string hint;      ///< With the corrected code; it starts in lower case.
  std::string variable;  ///< That is uninitialised.

  void serialize(auto& archive) { archive(kind, kernel, arg_index, arg_name, position, message, hint, variable); }
};

struct Facts {
  std::vector<KernelFacts> kernels;  ///< Only those whose parameters were understood.
  std::vector<Flaw> flaws;
  /// Clang's first errors other than flaws, as "file:line:column: error: text". With any, no kernel has `accesses`, and
  /// every pointer may be read and written.
  std::vector<std::string> errors;
  /// Each file read from disk, by absolute path, and the paths that were tried in vain.
  std::map<std::string, std::string> files;
  std::vector<std::string> missing;
  /// What was assumed of each name that the source relies on without having set it, and that a driver may therefore
  /// define: nothing for an undefined name, the value for an integer, and an empty string for any other macro.
  std::map<std::string, std::optional<std::string>> outside_macros;
  /// The source's questions to its compiler, such as "__has_builtin(__builtin_assume)".
  std::vector<std::string> feature_tests;
  std::vector<IgnoreComment> ignore_comments;

  void serialize(auto& archive) {
    archive(kernels, flaws, errors, files, missing, outside_macros, feature_tests, ignore_comments);
  }
};

}  // namespace clsan::compiler
