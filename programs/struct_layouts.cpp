#include "programs/struct_layouts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "report/symbols/host_structs.h"
#include "shadow/describe.h"

namespace clsan::programs {
namespace {

using compiler::Layout;
using compiler::Member;

constexpr size_t kMaxRows = 48;

/// Each side may spell out padding that the other leaves to its compiler.
bool is_filler(const Member& member) {
  constexpr std::array<std::string_view, 6> kNames{"pad", "padding", "reserved", "unused", "dummy", "filler"};
  std::string word;
  for (const unsigned char letter : member.name.substr(member.name.rfind('.') + 1)) {
    if (std::isalpha(letter)) word += static_cast<char>(std::tolower(letter));
  }
  return word.empty() || std::ranges::find(kNames, word) != kNames.end();
}

std::vector<Member> members_of(const Layout& layout) {
  std::vector<Member> members = layout.members;
  std::erase_if(members, is_filler);
  return members;
}

std::set<std::string> outer_names(const Layout& layout) {
  std::set<std::string> names;
  for (const Member& member : members_of(layout)) names.insert(member.name.substr(0, member.name.find('.')));
  return names;
}

/// A nested struct that stands for one member of the device's, such as a vector, becomes one member.
Layout in_terms_of(const Layout& device, const report::HostStruct& host) {
  Layout layout{.names = {host.name}, .size = host.size};
  for (const report::HostMember& member : host.members) {
    const auto whole = std::ranges::find_if(
        device.members, [&](const Member& other) { return member.name.starts_with(other.name + '.'); });
    if (whole == device.members.end()) {
      layout.members.push_back({member.name, member.type, member.offset, member.size});
      continue;
    }
    if (layout.members.empty() || layout.members.back().name != whole->name) {
      layout.members.push_back({whole->name, "struct", member.offset});
    }
    layout.members.back().size = member.offset + member.size - layout.members.back().offset;
  }
  return layout;
}

HostMatch compare(const Layout& device, const report::HostStruct& host) {
  HostMatch counterpart{in_terms_of(device, host)};
  const auto& members = counterpart.layout.members;
  counterpart.has_same_members = outer_names(device) == outer_names(counterpart.layout);
  counterpart.has_same_offsets = std::ranges::all_of(members_of(device), [&](const Member& member) {
    const auto other = std::ranges::find(members, member.name, &Member::name);
    return other == members.end() || other->offset == member.offset;
  });
  return counterpart;
}

/// Two cells for each member, the padding before it and then itself, and one for the padding at the end.
std::vector<std::string> cells_of(const std::vector<Member>& members, std::uint64_t size) {
  std::vector<std::string> cells;
  std::uint64_t end = 0;
  const auto cell = [](std::uint64_t offset, std::uint64_t bytes, std::string_view text) {
    return fmt::format("{:6} {:5}  {}", offset, bytes, text);
  };
  const auto pad_to = [&](std::uint64_t offset) {
    cells.push_back(offset > end ? cell(end, offset - end, "(padding)") : "");
  };
  for (const Member& member : members) {
    pad_to(member.offset);
    cells.push_back(cell(member.offset, member.size, member.type + ' ' + member.name));
    end = std::max(end, member.offset + member.size);
  }
  pad_to(size);
  return cells;
}

/// The cell of the first member that differs, or else of the padding at the end.
size_t first_difference(const std::vector<Member>& device, const std::vector<Member>& host) {
  const auto alike = [&](const Member& a, const Member& b) {
    const bool swapped = a.name != b.name && std::ranges::find(host, a.name, &Member::name) != host.end();
    return a.offset == b.offset && a.size == b.size && !swapped;
  };
  const auto [left, right] = std::ranges::mismatch(device, host, alike);
  return 2 * (left - device.begin()) + (left != device.end() || right != host.end() ? 1 : 0);
}

}  // namespace

std::optional<HostMatch> host_match(const Layout& device, report::Stack stack) {
  const auto likeness = [&](const HostMatch& host) {
    const bool same_size = host.layout.size == device.size;
    return std::tuple{same_size && host.has_same_offsets, host.has_same_members, same_size};
  };
  std::optional<HostMatch> best;
  for (const report::HostStruct& host : report::host_structs(device.names, stack)) {
    HostMatch candidate = compare(device, host);
    if (!best || likeness(candidate) > likeness(*best)) best = std::move(candidate);
  }
  return best;
}

bool host_has_mirror(const Layout& device, report::Stack stack) {
  const auto names = outer_names(device);
  return std::ranges::any_of(report::host_structs_with({names.begin(), names.end()}, device.size, stack),
                             [&](const report::HostStruct& host) { return compare(device, host).has_same_offsets; });
}

std::vector<std::string> layout_table(const Layout& device, const std::optional<HostMatch>& host) {
  constexpr std::string_view kHeading = "offset  size  member";
  const auto device_members = members_of(device);
  const auto host_members = host ? members_of(host->layout) : std::vector<Member>{};
  auto left = cells_of(device_members, device.size);
  auto right = host ? cells_of(host_members, host->layout.size) : std::vector<std::string>{};
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());

  const std::string title = "On the device: " + counted(device.size, "byte");
  size_t width = std::max(title.size(), kHeading.size());
  for (const std::string& cell : left) width = std::max(width, cell.size());
  std::vector<std::string> lines;
  const auto add = [&](std::string_view first, std::string_view second, std::string_view mark = "") {
    std::string line = host ? fmt::format("  {:{}}  | {}{}", first, width, second, mark) : fmt::format("  {}", first);
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  };
  add(title, host ? fmt::format("{} on the host: {}", host->layout.names[0], counted(host->layout.size, "byte")) : "");
  add(kHeading, kHeading);

  const size_t marked = host ? first_difference(device_members, host_members) : SIZE_MAX;
  for (size_t row = 0; row < left.size(); ++row) {
    if (row == kMaxRows) add("   ...", "   ...");
    if ((left[row].empty() && right[row].empty()) || (row >= kMaxRows && row != marked)) continue;
    add(left[row], right[row], row == marked ? "  <-- first difference" : "");
  }
  return lines;
}

}  // namespace clsan::programs
