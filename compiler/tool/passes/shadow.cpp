// What a deep twin tells shadow_memory.cl about each access.

#include <bit>
#include <numeric>

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

constexpr std::uint64_t kLaneBits = 64;
constexpr std::uint64_t kLargestDigested = 128;
constexpr std::uint64_t kLargestDissected = 1 << 16;

/// Marks the bytes that hold data: not padding, a 3-vector's fourth lane, or a union, whose live member is unknown.
void mark_data(const clang::ASTContext& context, clang::QualType type, std::uint64_t at, std::vector<bool>& data) {
  const auto size_of = [&](clang::QualType part) { return context.getTypeSizeInChars(part).getQuantity(); };
  if (type->isUnionType() || type->isIncompleteType()) return;
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    for (const clang::FieldDecl* field : record->fields())
      mark_data(context, field->getType(), at + context.getFieldOffset(field) / 8, data);
  } else if (const auto* array = context.getAsConstantArrayType(type)) {
    for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
      mark_data(context, array->getElementType(), at + index * size_of(array->getElementType()), data);
  } else {
    const auto* vector = type->getAs<clang::VectorType>();
    std::fill_n(data.begin() + static_cast<std::ptrdiff_t>(at),
                vector ? vector->getNumElements() * size_of(vector->getElementType()) : size_of(type), true);
  }
}

struct Lanes {
  std::uint64_t bits = UINT64_MAX;
  unsigned unit = 0;
};

Lanes lanes_of(const std::vector<bool>& used) {
  if (!llvm::is_contained(used, false)) return {};
  Lanes lanes{.unit = static_cast<unsigned>(std::bit_width((used.size() - 1) / kLaneBits))};
  for (std::size_t byte = 0; byte < used.size(); ++byte) {
    if (!used[byte]) lanes.bits &= ~(std::uint64_t{1} << (byte >> lanes.unit));
  }
  return lanes;
}

}  // namespace

std::string digest_of(const std::string& lvalue, clang::QualType type, std::uint64_t size) {
  const std::string space = type.isNull() ? "private" : clang::Qualifiers::getAddrSpaceAsString(type.getAddressSpace());
  // Only the generic address space need not be named, and PoCL accepts programs that have it without having it.
  return "CLSAN_HASH_OF((const " + (space == "__generic" ? "" : space) + " uchar*)&" + lvalue + ", " +
         std::to_string(std::min(size, kLargestDigested)) + ")";
}

bool FunctionRewriter::is_tracked(clang::QualType type) const {
  const clang::LangAS space = type.getAddressSpace();
  return unit_.twin.is_deep && space != clang::LangAS::opencl_private && space != clang::LangAS::Default;
}

std::string FunctionRewriter::shadowed(const clang::VarDecl& variable, const std::string& bounds) {
  if (!unit_.twin.is_deep || variable.getType().getAddressSpace() != clang::LangAS::opencl_local) return bounds;
  const std::uint32_t end = local_variables.empty() ? 0 : local_variables.back();
  const auto [entry, is_new] = local_offsets_.try_emplace(&variable, end);
  if (is_new) local_variables.push_back(end + llvm::alignTo(size_of(variable.getType()), 4));
  return "clsan_local_variable(clsan, " + bounds + ", " + std::to_string(entry->second) + ")";
}

void FunctionRewriter::note_granule(const Bytes& bytes) {
  const auto finest = static_cast<std::uint32_t>(std::gcd(std::gcd(bytes.size, bytes.alignment), 4));
  traits.for_spaces_of(bytes.element, [&](Traits::Space& space) {
    space.use.finest_access = std::min(space.use.finest_access, finest);
    traits.uses_local_memory |= &space == &traits.local;
  });
}

std::string FunctionRewriter::track(std::uint32_t site, Use use, const Bytes& bytes, const std::string& is_outside) {
  note_granule(bytes);
  std::vector<bool> used = bytes.used;
  if (use == Use::read && !bytes.whole.isNull() && bytes.whole->isRecordType()) {
    used.assign(std::min(bytes.size, kLargestDissected), false);
    if (bytes.size <= kLargestDissected) mark_data(context_, bytes.whole, 0, used);
    if (!llvm::is_contained(used, true)) return "1";
  }
  const Lanes lanes = lanes_of(used);
  // A whole 3-vector that is written leaves no part of its 16 bytes uninitialised.
  const bool has_spare_lane =
      use == Use::write && used.empty() && !bytes.whole.isNull() && bytes.size < size_of(bytes.whole);

  std::string how = use == Use::read
                        ? "CLSAN_NEEDS"
                        : (use == Use::write || bytes.may_be_uninitialised ? "CLSAN_SETS" : "CLSAN_NEEDS | CLSAN_SETS");
  const bool cannot_race = is_in_lull_ && bytes.element.getAddressSpace() == clang::LangAS::opencl_local;
  if (bytes.idle) how = "0";
  if (!bytes.is_atomic && !(cannot_race && use == Use::read))
    how += use == Use::read ? " | CLSAN_PLAIN_READ" : " | CLSAN_PLAIN_WRITE";
  // An atomic load clashes with nothing but a plain write, and no class stands for that.
  if (bytes.is_atomic && use != Use::read) how += " | CLSAN_ATOMIC";
  if (bytes.size == 4 && bytes.alignment == 4 && lanes.bits == UINT64_MAX) how += " | CLSAN_IS_WORD";
  if (lanes.unit != 0) how += " | " + std::to_string(lanes.unit << 8);

  const std::string digest = bytes.digest.empty() ? "0" : bytes.digest;
  const std::string where = bytes.bounds + ", " + bytes.address;
  const std::string whole = has_spare_lane ? std::to_string(size_of(bytes.whole)) : "";
  const std::string size =
      (has_spare_lane ? "!clsan_is_outside(" + where + ", " + whole + ") ? " + whole + " : " : "") +
      std::to_string(bytes.size);
  std::string tracked = "clsan_track(clsan, " + std::to_string(site) + ", " + how + ", " + where + ", " + size + ", " +
                        std::to_string(lanes.bits) + "UL, " + digest + ", " + is_outside + ")";
  if (!bytes.idle) return tracked;
  bytes.idle->site = site;
  bytes.idle->blank = fresh("blank");
  unit_.twin.sites[site].may_go_unused = bytes.idle->is_copied;
  prologue_ += "ulong " + bytes.idle->blank + " = 0;\n";
  const std::uint64_t first_used = used.empty() ? 0 : llvm::find(used, true) - used.begin();
  return "(" + bytes.idle->blank + " = clsan_poison(clsan, " + where + " + " + std::to_string(first_used) + ", " +
         is_outside + "), " + tracked + ")";
}

}  // namespace clsan::compiler
