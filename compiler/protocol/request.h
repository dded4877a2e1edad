#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// A Request outlives upgrades in the cache, so a new field of these structs goes at the end of its list in
/// serialize().
namespace clsan::compiler {

/// How one driver's compiler reads source, for one -cl-std option.
struct Dialect {
  enum class Target : std::uint8_t { spir, host_cpu, nvptx, amdgcn };

  Target target = Target::spir;
  std::uint32_t address_bits = 64;
  std::uint32_t version = 120;  ///< Of OpenCL C, as in __OPENCL_C_VERSION__.
  /// The driver's predefined macros, with its extensions and features. Of the names in `absent` it defines none.
  std::map<std::string, std::string> macros;
  std::vector<std::string> absent;
  /// Its answers to tests such as "__has_builtin(__builtin_assume)".
  std::map<std::string, std::string> feature_tests;
  /// Features of OpenCL C 3.0 that it has without defining their macros.
  std::vector<std::string> unannounced;

  bool operator==(const Dialect&) const = default;
  void serialize(auto& archive) { archive(target, address_bits, version, macros, absent, feature_tests, unannounced); }
};

/// One clBuildProgram or clCompileProgram.
struct Unit {
  std::string source;  ///< The program's strings, joined, or its IL.
  std::string name = "<source>";
  std::string options;                         ///< The program's, then those that the driver adds.
  std::map<std::string, std::string> headers;  ///< Of clCompileProgram, by include name.
  std::string directory;                       ///< What relative include paths start from.
  /// Files that an earlier reading found, by absolute path. They are used in place of the disk, where they may be gone.
  std::map<std::string, std::string> files;
  Dialect dialect;
  /// Paths where an earlier reading found nothing. They stay empty, though files may have appeared there since.
  std::vector<std::string> missing;
  bool is_il = false;                                    ///< Then only `source`, `options` and what follows here count.
  std::map<std::uint32_t, std::string> specialisations;  ///< The bytes of the constants that were set, by their ids.

  bool operator==(const Unit&) const = default;
  void serialize(auto& archive) {
    archive(source, name, options, headers, directory, files, dialect, missing, is_il, specialisations);
  }
};

/// One clLinkProgram. Its inputs are a run of units, or the libraries that earlier links made of them.
struct Link {
  std::uint32_t first_unit = 0;
  std::uint32_t unit_count = 0;
  std::string options;

  bool operator==(const Link&) const = default;
  void serialize(auto& archive) { archive(first_unit, unit_count, options); }
};

/// A program: one unit, or those that were linked.
struct Request {
  [[nodiscard]] bool has_il() const { return std::ranges::any_of(units, &Unit::is_il); }

  std::vector<Unit> units;
  std::vector<Link> links;  ///< In the order that they were made.

  bool operator==(const Request&) const = default;
  void serialize(auto& archive) { archive(units, links); }
};

}  // namespace clsan::compiler
