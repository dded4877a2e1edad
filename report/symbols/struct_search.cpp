#include "report/symbols/struct_search.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>

namespace clsan::report {
namespace {

// Damaged debug information may hold cycles.
constexpr int kMaxDepth = 16;
constexpr std::size_t kMaxMembers = 1024;
constexpr std::size_t kMaxFound = 16;

std::string_view name_of(Dwarf_Die die) {
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr(&die, DW_AT_type, &attribute), &type) == nullptr) return std::nullopt;
  return type;
}

/// The type behind typedefs and qualifiers.
Dwarf_Die peeled(Dwarf_Die type) {
  Dwarf_Die bare;
  return dwarf_peel_type(&type, &bare) == 0 ? bare : type;
}

bool is_struct(Dwarf_Die type) {
  return dwarf_tag(&type) == DW_TAG_structure_type || dwarf_tag(&type) == DW_TAG_class_type;
}

std::uint64_t size_of(Dwarf_Die type) {
  Dwarf_Word size = 0;
  return dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

std::string spelling(Dwarf_Die type, int depth = 0) {
  if (!name_of(type).empty()) return std::string{name_of(type)};
  const int tag = dwarf_tag(&type);
  const auto inner = depth < kMaxDepth ? type_of(type) : std::nullopt;
  if (tag == DW_TAG_pointer_type) return (inner ? spelling(*inner, depth + 1) : "void") + '*';
  if (!inner) return tag == DW_TAG_union_type ? "union" : "struct";
  std::string text = spelling(*inner, depth + 1);
  if (tag != DW_TAG_array_type || size_of(*inner) == 0) return text;
  return text + '[' + std::to_string(size_of(type) / size_of(*inner)) + ']';
}

/// Fails for what no kernel's struct can mirror, such as a bit-field or a virtual base.
bool add_members(Dwarf_Die record, const std::string& prefix, std::uint64_t base, HostStruct& whole, int depth) {
  if (depth > kMaxDepth || dwarf_hasattr(&record, DW_AT_declaration)) return false;
  Dwarf_Die child;
  for (int status = dwarf_child(&record, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const bool is_data = dwarf_tag(&child) == DW_TAG_member || dwarf_tag(&child) == DW_TAG_inheritance;
    if (!is_data || dwarf_hasattr(&child, DW_AT_declaration)) continue;
    const auto type = type_of(child);
    if (!type || dwarf_hasattr(&child, DW_AT_bit_size) || whole.members.size() == kMaxMembers) return false;
    Dwarf_Attribute location;
    Dwarf_Word offset = 0;
    if (dwarf_attr(&child, DW_AT_data_member_location, &location) && dwarf_formudata(&location, &offset) != 0) {
      return false;
    }
    const std::string name{name_of(child)};
    if (!name.empty() && !is_struct(peeled(*type))) {
      whole.members.push_back({prefix + name, spelling(*type), base + offset, size_of(*type)});
    } else if (!add_members(peeled(*type), name.empty() ? prefix : prefix + name + '.', base + offset, whole,
                            depth + 1)) {
      return false;
    }
  }
  return true;
}

bool may_hold_types(Dwarf_Die die) {
  const int tag = dwarf_tag(&die);
  if (tag == DW_TAG_namespace) return name_of(die) != "std" && !name_of(die).starts_with("__");
  return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || is_struct(die);
}

bool has_members(const HostStruct& host, std::span<const std::string> names) {
  return std::ranges::all_of(names, [&](const std::string& name) {
    return std::ranges::any_of(
        host.members, [&](const HostMember& member) { return member.name.substr(0, member.name.find('.')) == name; });
  });
}

}  // namespace

void StructSearch::look_in(Dwarf_Die scope, int depth) {
  if (depth > kMaxDepth || is_late()) return;
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    if (may_hold_types(child) && dwarf_haschildren(&child) > 0) look_in(child, depth + 1);
    if (dwarf_tag(&child) != DW_TAG_typedef && !is_struct(child)) continue;
    if (size == 0 && std::ranges::find(names, name_of(child)) == names.end()) continue;
    if (!is_struct(peeled(child)) || (size != 0 && size_of(child) != size)) continue;
    HostStruct host{std::string{name_of(child)}, size_of(child)};
    if (!add_members(peeled(child), "", 0, host, 0) || found.size() == kMaxFound) continue;
    if (size != 0 && !has_members(host, names)) continue;
    if (std::ranges::find(found, host) == found.end()) found.push_back(std::move(host));
  }
}

}  // namespace clsan::report
