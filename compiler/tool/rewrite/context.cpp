#include "compiler/tool/rewrite/context.h"

#include "compiler/tool/analysis/poison_flow.h"
#include "device/abi/shadow.h"

namespace clsan::compiler {

Code kernel_epilogue(const Passes& passes) {
  Code all;
  for (const auto& pass : passes) all += pass->kernel_epilogue();
  return all;
}

FunctionContext::FunctionContext(UnitContext& its_unit, const clang::FunctionDecl& its_declaration, bool is_start)
    : unit(its_unit),
      declaration(its_declaration),
      name(link_name(declaration)),
      ast(unit.frontend.context()),
      starts_kernel(is_start),
      epilogue(starts_kernel ? kernel_epilogue(unit.passes) : ""),
      parents(declaration.getBody()),
      effects(unit.effects.of(declaration.getBody())),
      provenance(*this) {}

void FunctionContext::replace(const clang::Expr* expression, const Code& statements) {
  unit.tokens.replace(expression, code::block(statements));
}

TokenStream::Span FunctionContext::whole_span(const clang::Stmt* statement) const {
  TokenStream::Span span = unit.tokens.span(statement->getSourceRange());
  if (unit.tokens.spelling(span.last) != ";" && unit.tokens.spelling(span.last + 1) == ";") ++span.last;
  return span;
}

void FunctionContext::surround(const clang::Stmt* statement, const Code& before, const Code& after) {
  const TokenStream::Span span = whole_span(statement);
  unit.tokens.replace(span, "{ " + before + unit.tokens.text(span) + after + " }");
}

void FunctionContext::append(const clang::Stmt* statement, const Code& after) {
  const clang::Stmt* parent = parents.getParent(statement);
  while (bare(parent) != parent) parent = parents.getParent(parent);
  if (!llvm::isa<clang::CompoundStmt>(parent)) return surround(with_attributes(statement), "", after);
  const TokenStream::Span span = whole_span(statement);
  unit.tokens.replace(span, unit.tokens.text(span) + after);
}

void FunctionContext::split_in_two(const clang::Stmt& statement, const Code& setup, const Code& condition,
                                   const Code& flag) {
  const TokenStream::Span span = whole_span(&statement);
  const bool has_hint = llvm::isa<clang::AttributedStmt>(parents.getParent(&statement));
  const Code text = (has_hint ? unit.tokens.take_directives(span.first) : "") + unit.tokens.text(span);
  const auto copy = [&](const char* value) { return "{ enum { " + flag + " = " + value + " }; " + text + " }"; };
  unit.tokens.replace(span, "{ " + setup + "if (" + condition + ") " + copy("1") + " else " + copy("0") + " }");
}

void FunctionContext::leave_by(const clang::ReturnStmt& statement, const Code& keyword, const Code& jump) {
  const std::size_t token = unit.tokens.index(statement.getReturnLoc());
  unit.tokens.replace({token, token}, keyword);
  surround(&statement, "", " " + jump);
}

const clang::Stmt* FunctionContext::with_attributes(const clang::Stmt* statement) const {
  const clang::Stmt* parent = parents.getParent(statement);
  return llvm::isa<clang::AttributedStmt>(parent) && unit.tokens.has(parent->getBeginLoc()) ? parent : statement;
}

std::uint32_t FunctionContext::add_site(const clang::Expr* at) {
  unit.twin.sites.push_back({.position = unit.frontend.position(at->getSourceRange())});
  return static_cast<std::uint32_t>(unit.twin.sites.size() - 1);
}

std::uint32_t FunctionContext::add_site(const MemoryAccess& access) {
  const clang::QualType element = ast.removeAddrSpaceQualType(access.element).getUnqualifiedType();
  const std::uint32_t number = add_site(access.expression);
  Site& added = site(number);
  added.reads = access.reads;
  added.writes = access.writes;
  added.is_image = element->isImageType();
  added.size = access.size;
  added.alignment = access.alignment;
  added.element_type = element.getAsString(ast.getPrintingPolicy());
  added.element_size = added.is_image ? 0 : size_of(element, ast);
  added.invariants = invariants_.of(*access.expression, *this);
  added.is_atomic = access.is_atomic;
  added.is_volatile =
      access.element.isVolatileQualified() || (!access.whole.isNull() && access.whole.isVolatileQualified());
  return number;
}

bool FunctionContext::may_have_cells(clang::QualType type) const {
  const clang::LangAS space = type.getAddressSpace();
  return unit.twin.is_deep && space != clang::LangAS::opencl_private && space != clang::LangAS::Default;
}

bool FunctionContext::is_oversized(const clang::VarDecl* variable) const {
  if (!variable || unit.request.is_lean() || !is_in_local_memory(variable->getType())) return false;
  const std::uint64_t size = size_of(variable->getType(), ast);
  return size + size / abi::kWordBytes * sizeof(abi::Cell) > unit.request.local_memory;
}

Code FunctionContext::guard_of_load(const Code& guard, const Code& pointer, clang::QualType pointee,
                                    std::uint64_t offset) const {
  const bool reads_zeros = unit.request.is_lean() && pointee.getAddressSpace() == clang::LangAS::opencl_global;
  return reads_zeros ? code::call("CLSAN_OR_ZEROS", guard, pointer, offset) : guard;
}

Code FunctionContext::guard(GuardedAccess access) {
  access.site = add_site(access);
  checks += access.is_proven ? 0 : 1;
  if (may_have_cells(access.element) && !is_oversized(variable_around(access.expression, ast))) {
    std::vector<bool> used = access.used_bytes(ast);
    const bool is_all_padding = access.swizzled.empty() && !used.empty() && !llvm::is_contained(used, true);
    if (!is_all_padding) access.shadow = {std::move(used)};
  }
  std::vector<Code> conditions;
  for (const auto& pass : unit.passes) {
    if (auto condition = pass->guard(*this, access)) conditions.push_back(std::move(*condition));
  }
  if (conditions.empty()) return "1";
  if (unit.request.is_lean() && access.shadow) {
    // The last one updates shadow memory. It learns the others' verdict from the context, and so needs no branch.
    const Code update = std::exchange(conditions.back(), "1");
    const Code verdict = Code(code::kContext) + "->is_allowed";
    return "(" + verdict + " = " + code::join(conditions, " && ") + ", " + update + ", " + verdict + ")";
  }
  return conditions.size() == 1 ? conditions[0] : "(" + code::join(conditions, " && ") + ")";
}

}  // namespace clsan::compiler
