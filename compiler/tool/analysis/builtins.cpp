#include "compiler/tool/analysis/builtins.h"

#include <llvm/ADT/StringMap.h>

namespace clsan::compiler {
namespace {

using Kind = Builtin::Kind;
using Op = Formula::Op;

struct Row {
  const char* names;  ///< Whole names, with alternatives in braces as in a shell.
  Builtin builtin;
};

constexpr Builtin::Order kBothWays{.acquires = true, .releases = true};

// Functions of their arguments alone, such as sin and convert_int4, need no row: Clang declares them `const`.
constexpr Row kTable[] = {
    {"get_global_id", {.kind = Kind::query, .varies = true, .op = Op::global_id}},
    {"get_local_id", {.kind = Kind::query, .varies = true, .op = Op::local_id}},
    {"get_group_id", {.kind = Kind::query, .op = Op::group_id}},
    {"get_global_size", {.kind = Kind::query, .op = Op::global_size}},
    {"get_local_size", {.kind = Kind::query, .op = Op::local_size}},
    {"get_num_groups", {.kind = Kind::query, .op = Op::num_groups}},
    {"get_global_offset", {.kind = Kind::query, .op = Op::global_offset}},
    {"get_{work_dim,enqueued_local_size,max_sub_group_size,num_sub_groups,enqueued_num_sub_groups}",
     {.kind = Kind::query}},
    {"get_{global,local}_linear_id", {.kind = Kind::query, .varies = true}},
    {"get_sub_group_{id,local_id,size,eq_mask,ge_mask,gt_mask,le_mask,lt_mask}", {.kind = Kind::query, .varies = true}},

    {"min", {.kind = Kind::arithmetic, .is_cheap = true, .op = Op::min}},
    {"max", {.kind = Kind::arithmetic, .is_cheap = true, .op = Op::max}},
    {"clamp", {.kind = Kind::arithmetic, .is_cheap = true, .op = Op::max, .next_op = Op::min}},
    {"mul24", {.kind = Kind::arithmetic, .op = Op::multiply, .is_exact = false}},
    {"mad24", {.kind = Kind::arithmetic, .op = Op::multiply, .next_op = Op::add, .is_exact = false}},
    {"__builtin_expect", {.kind = Kind::arithmetic, .moves_bits = true}},
    {"select", {.kind = Kind::arithmetic, .moves_bits = true, .lanes = Builtin::Lanes::selected}},
    {"bitselect", {.kind = Kind::arithmetic, .moves_bits = true, .lanes = Builtin::Lanes::selected_bits}},
    {"{shuffle,shuffle2}", {.kind = Kind::arithmetic, .moves_bits = true, .lanes = Builtin::Lanes::rearranged}},
    {"cross", {.kind = Kind::arithmetic, .lanes = Builtin::Lanes::rearranged}},
    {"{fma,mad,dot,mix,fabs,fmin,fmax,floor,ceil,trunc,rint,copysign}", {.kind = Kind::arithmetic, .is_cheap = true}},
    {"is{nan,ordered,unordered}", {.kind = Kind::arithmetic, .tests_for_nan = true}},
    {"isinf", {.kind = Kind::arithmetic, .tests_for_infinity = true}},
    {"is{finite,normal}", {.kind = Kind::arithmetic, .tests_for_nan = true, .tests_for_infinity = true}},
    {"amd_{bitalign,bytealign,lerp,pack,unpack0,unpack1,unpack2,unpack3,bfe,bfm,max3,median3,min3}",
     {.kind = Kind::arithmetic}},
    {"amd_{sad,sad4,sadhi,sadd,sadw,msad,qsad,mqsad}", {.kind = Kind::arithmetic}},
    {"popcnt", {.kind = Kind::arithmetic}},
    {"arm_dot{,_acc,_acc_sat}", {.kind = Kind::arithmetic}},
    {"{fract,frexp,lgamma_r,modf,remquo,sincos}", {.kind = Kind::second_result, .writes = true}},

    {"vload{,_half}{,2,3,4,8,16}", {.kind = Kind::vector_transfer, .reads = true}},
    {"vloada_half{,2,3,4,8,16}", {.kind = Kind::vector_transfer, .reads = true, .is_aligned = true}},
    {"vstore{,2,3,4,8,16}", {.kind = Kind::vector_transfer, .writes = true, .moves_bits = true}},
    {"vstore_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", {.kind = Kind::vector_transfer, .writes = true}},
    {"vstorea_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}",
     {.kind = Kind::vector_transfer, .writes = true, .is_aligned = true}},
    {"intel_sub_group_block_read{,_uc,_us,_ui,_ul}{,2,4,8,16}",
     {.kind = Kind::block_transfer, .reads = true, .varies = true}},
    {"intel_sub_group_block_write{,_uc,_us,_ui,_ul}{,2,4,8,16}",
     {.kind = Kind::block_transfer, .writes = true, .moves_bits = true}},
    {"read_image{f,h,i,ui}", {.kind = Kind::image_transfer, .reads = true}},
    {"write_image{f,h,i,ui}", {.kind = Kind::image_transfer, .writes = true}},
    {"async_work_group_copy", {.kind = Kind::async_copy}},
    {"async_work_group_strided_copy", {.kind = Kind::strided_async_copy}},
    {"wait_group_events", {.kind = Kind::wait_for_copies}},

    {"atom{,ic}_{add,sub,inc,dec,min,max,and,or,xor}",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true}},
    {"atom{,ic}_xchg",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true, .moves_bits = true, .exchanges = true}},
    {"atom{,ic}_cmpxchg",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true, .compares = true, .is_signal = true}},
    {"atomic_init", {.kind = Kind::atomic, .writes = true}},
    {"atomic_load{,_explicit}",
     {.kind = Kind::atomic, .reads = true, .varies = true, .is_signal = true, .order = kBothWays}},
    {"atomic_store{,_explicit}", {.kind = Kind::atomic, .writes = true, .order = kBothWays}},
    {"atomic_fetch_{add,sub,min,max,and,or,xor}{,_explicit}",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true, .order = kBothWays}},
    {"atomic_exchange{,_explicit}",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true, .exchanges = true, .order = kBothWays}},
    {"atomic_compare_exchange_{strong,weak}{,_explicit}",
     {.kind = Kind::atomic,
      .reads = true,
      .writes = true,
      .varies = true,
      .compares = true,
      .is_signal = true,
      .order = kBothWays}},
    {"atomic_flag_test_and_set{,_explicit}",
     {.kind = Kind::atomic, .reads = true, .writes = true, .varies = true, .is_signal = true, .order = kBothWays}},
    {"atomic_flag_clear{,_explicit}", {.kind = Kind::atomic, .writes = true, .is_signal = true, .order = kBothWays}},
    {"{mem_fence,atomic_work_item_fence}", {.kind = Kind::fence, .order = kBothWays}},
    {"read_mem_fence", {.kind = Kind::fence, .order = {.acquires = true}}},
    {"write_mem_fence", {.kind = Kind::fence, .order = {.releases = true}}},
    // Deep mode does not follow a barrier that comes in two halves.
    {"intel_work_group_barrier_{arrive,wait}", {.kind = Kind::fence, .is_signal = true}},

    {"{,work_group_}barrier", {.kind = Kind::barrier}},
    {"work_group_broadcast", {.kind = Kind::group_function, .moves_bits = true}},
    {"work_group_{all,any}", {.kind = Kind::group_function}},
    {"work_group_reduce_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}",
     {.kind = Kind::group_function}},
    {"work_group_scan_{in,ex}clusive_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}",
     {.kind = Kind::group_function, .varies = true}},
    {"work_group_{reserve,commit}_{read,write}_pipe", {.kind = Kind::group_function}},

    {"sub_group_barrier", {.kind = Kind::sub_group_barrier}},
    {"{,intel_}sub_group_{broadcast,shuffle,shuffle_xor,shuffle_up,shuffle_down}",
     {.kind = Kind::sub_group_function, .varies = true, .moves_bits = true}},
    {"sub_group_{broadcast_first,non_uniform_broadcast,rotate,clustered_rotate}",
     {.kind = Kind::sub_group_function, .varies = true, .moves_bits = true}},
    {"sub_group_{all,any,elect,non_uniform_all,non_uniform_any,non_uniform_all_equal,inverse_ballot}",
     {.kind = Kind::sub_group_function, .varies = true}},
    {"sub_group_ballot{,_bit_extract,_bit_count,_inclusive_scan,_exclusive_scan,_find_lsb,_find_msb}",
     {.kind = Kind::sub_group_function, .varies = true}},
    {"{,intel_}sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}",
     {.kind = Kind::sub_group_function, .varies = true}},
    {"sub_group_{clustered_reduce,non_uniform_reduce,non_uniform_scan_inclusive,non_uniform_scan_exclusive}_"
     "{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}",
     {.kind = Kind::sub_group_function, .varies = true}},
    {"intel_sub_group_media_block_{read,write}_{uc,us,ui,ul}{,2,4,8,16}",
     {.kind = Kind::sub_group_function, .varies = true, .moves_bits = true}},
    {"intel_sub_group_{i,u}8_{i,u}8_matrix_mad_k32", {.kind = Kind::sub_group_function, .varies = true}},
    {"intel_sub_group_{bf16_bf16,f16_f16}_matrix_mad_k16", {.kind = Kind::sub_group_function, .varies = true}},
    {"sub_group_{reserve,commit}_{read,write}_pipe", {.kind = Kind::sub_group_function, .varies = true}},

    {"to_{global,local,private}", {.kind = Kind::address_space_cast}},
    {"{get_fence,prefetch}", {.kind = Kind::address_only}},
    {"intel_sub_group_block_prefetch_{uc,us,ui,ul}{,2,4,8,16}", {.kind = Kind::address_only}},
    {"printf", {.kind = Kind::print, .reads = true}},
};

constexpr Builtin kArithmetic{.kind = Kind::arithmetic};
constexpr Builtin kIntrinsic{.kind = Kind::intrinsic, .varies = true, .moves_bits = true};
constexpr Builtin kUnknown{.kind = Kind::unknown, .varies = true, .moves_bits = true};

void add_names(const std::string& start, llvm::StringRef rest, const Builtin& builtin,
               llvm::StringMap<const Builtin*>& index) {
  const auto [stem, braced] = rest.split('{');
  if (braced.empty()) {
    index[start + stem.str()] = &builtin;
    return;
  }
  const auto [list, after] = braced.split('}');
  llvm::SmallVector<llvm::StringRef> alternatives;
  list.split(alternatives, ',');
  for (const llvm::StringRef each : alternatives) add_names(start + stem.str() + each.str(), after, builtin, index);
}

const Builtin* look_up(llvm::StringRef name) {
  static const auto index = [] {
    llvm::StringMap<const Builtin*> names;
    for (const Row& row : kTable) add_names("", row.names, row.builtin, names);
    return names;
  }();
  return index.lookup(name);
}

unsigned lanes_of(clang::QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getNumElements() : 1;
}

}  // namespace

bool Builtin::needs_whole_group() const {
  return llvm::is_contained(
      {Kind::barrier, Kind::group_function, Kind::async_copy, Kind::strided_async_copy, Kind::wait_for_copies}, kind);
}

bool Builtin::synchronises() const {
  return llvm::is_contained({Kind::barrier, Kind::sub_group_barrier, Kind::group_function, Kind::wait_for_copies},
                            kind);
}

const Builtin* builtin_of(const clang::FunctionDecl& function) {
  if (!function.getIdentifier() || function.isDefined()) return nullptr;
  // Clang declares some, such as to_global, anew for each call and in no place.
  const clang::SourceLocation place = function.getLocation();
  if (!function.isImplicit() && place.isValid() && !function.getASTContext().getSourceManager().isInSystemHeader(place))
    return nullptr;
  if (const Builtin* listed = look_up(function.getName())) return listed;
  if (function.getBuiltinID() != 0) return &kIntrinsic;
  return function.hasAttr<clang::ConstAttr>() ? &kArithmetic : &kUnknown;
}

const Builtin* called_builtin(const clang::CallExpr& call) {
  return call.getDirectCallee() ? builtin_of(*call.getDirectCallee()) : nullptr;
}

const clang::CallExpr* as_call_of(Kind kind, const clang::Stmt* statement) {
  const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(statement);
  const Builtin* builtin = call ? called_builtin(*call) : nullptr;
  return builtin && builtin->kind == kind ? call : nullptr;
}

const clang::CallExpr* as_barrier(const clang::Stmt* statement) { return as_call_of(Kind::barrier, statement); }

// Khronos and the vendors alike put these words into each such name.
bool deals_with_sub_groups(llvm::StringRef name) { return name.contains("sub_group"); }

bool is_approximation(llvm::StringRef name) { return name.starts_with("native_") || name.starts_with("half_"); }

bool is_conversion(llvm::StringRef name) { return name.starts_with("convert_"); }

bool is_builtin_name(llvm::StringRef name) { return look_up(name) != nullptr; }

std::optional<PointerUse> pointer_use(const clang::CallExpr& call, unsigned argument) {
  using Extent = PointerUse::Extent;
  const Builtin* builtin = called_builtin(call);
  if (!builtin) return std::nullopt;
  PointerUse use{.reads = builtin->reads, .writes = builtin->writes};
  switch (builtin->kind) {
    case Kind::second_result:
      return use;
    case Kind::atomic:
      // Another pointer is to the expected value.
      use.is_atomic = argument == 0;
      use.write_is_conditional = builtin->compares;
      return use;
    case Kind::vector_transfer:
      use.extent = Extent::vector;
      use.lanes = lanes_of(use.reads ? call.getType() : call.getArg(0)->getType());
      use.stride = builtin->is_aligned && use.lanes == 3 ? 4 : use.lanes;
      return use;
    case Kind::block_transfer:
      use.extent = Extent::block;
      use.lanes = lanes_of(use.reads ? call.getType() : call.getArg(1)->getType());
      return use;
    case Kind::async_copy:
    case Kind::strided_async_copy:
      if (argument > 1) return std::nullopt;
      return PointerUse{.reads = argument == 1,
                        .writes = argument == 0,
                        .extent = builtin->kind == Kind::async_copy ? Extent::copy : Extent::unknown};
    case Kind::address_only:
    case Kind::print:
      use.extent = Extent::unknown;
      return use;
    default:
      return std::nullopt;
  }
}

}  // namespace clsan::compiler
