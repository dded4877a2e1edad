#include "compiler/tool/facts/space_casts.h"

#include <algorithm>

#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/parameters.h"

namespace clsan::compiler {
namespace {

using namespace clang;

/// The choices in the text of err_typecheck_incompatible_address_space.
enum Action : unsigned { assigning, passing, returning, converting, initialising, sending, casting };

QualType pointee(const Diagnostic& diagnostic, unsigned index) {
  const QualType type = QualType::getFromOpaquePtr(reinterpret_cast<void*>(diagnostic.getRawArg(index)));
  return type->getPointeeType();
}

bool points_into(const VarDecl& variable, LangAS space) {
  const QualType type = variable.getType();
  return type->isPointerType() && type->getPointeeType().getAddressSpace() == space;
}

std::string pointer_name(LangAS space, QualType target, const ASTContext& context) {
  std::string name = space == LangAS::opencl_generic ? "" : space_name(space) + " ";
  if (target.isConstQualified()) name += "const ";
  if (target.isVolatileQualified()) name += "volatile ";
  return name + type_name(target, context) + " *";
}

}  // namespace

SpaceCasts::SpaceCasts(Frontend& frontend) : frontend_(frontend) {
  frontend.preprocessor().setTokenWatcher([this](const Token& token) {
    if (!token.isAnnotation()) tokens_.push_back(token);
  });
}

SpaceCasts::~SpaceCasts() { frontend_.preprocessor().setTokenWatcher(nullptr); }

bool SpaceCasts::claim(const Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::err_typecheck_incompatible_address_space || diagnostic.getNumArgs() < 3 ||
      diagnostic.getNumRanges() == 0) {
    return false;
  }
  Conversion conversion{.function = frontend_.current_function()};
  const bool is_signed = diagnostic.getArgKind(2) == DiagnosticsEngine::ak_sint;
  conversion.action = is_signed ? diagnostic.getArgSInt(2) : diagnostic.getArgUInt(2);
  const bool target_first = conversion.action == assigning || conversion.action == initialising;
  conversion.from = pointee(diagnostic, target_first ? 1 : 0);
  conversion.to = pointee(diagnostic, target_first ? 0 : 1);
  if (conversion.from.isNull() || conversion.to.isNull()) return false;
  // A cast can also fail on a deeper level of a pointer to a pointer.
  if (conversion.from.getAddressSpace() == conversion.to.getAddressSpace()) return false;

  const SourceRange operand = diagnostic.getRange(0).getAsRange();
  conversion.range = {conversion.action == casting ? diagnostic.getLocation() : operand.getBegin(), operand.getEnd()};
  read_operand(operand, conversion);
  conversions_.push_back(std::move(conversion));
  return true;
}

void SpaceCasts::read_operand(SourceRange range, Conversion& conversion) const {
  const auto first = std::find_if(tokens_.rbegin(), tokens_.rend(),
                                  [&](const Token& token) { return token.getLocation() == range.getBegin(); });
  if (first == tokens_.rend()) return;
  conversion.is_null = true;
  bool is_member = false;
  for (auto token = first.base() - 1; token != tokens_.end(); ++token) {
    const std::string spelling = frontend_.preprocessor().getSpelling(*token);
    if (!conversion.operand.empty() && (token->hasLeadingSpace() || token->isAtStartOfLine()))
      conversion.operand += ' ';
    conversion.operand += spelling;
    if (token->isLiteral() && spelling != "0") conversion.is_null = false;
    if (token->is(tok::identifier) && !is_member) {
      const NamedDecl* named = frontend_.visible_declaration(token->getIdentifierInfo());
      if (isa_and_nonnull<ValueDecl>(named)) conversion.is_null = false;
      const auto* variable = dyn_cast_or_null<VarDecl>(named);
      if (!conversion.origin && variable && points_into(*variable, conversion.from.getAddressSpace())) {
        conversion.origin = variable;
      }
    }
    is_member = token->isOneOf(tok::period, tok::arrow);
    if (token->getLocation() == range.getEnd()) break;
  }
}

bool SpaceCasts::damaged(const Decl* function) const {
  return std::ranges::any_of(conversions_, [&](const Conversion& each) { return each.function == function; });
}

std::vector<Flaw> SpaceCasts::flaws(const PointerFlow& flow, const CallGraph& calls) const {
  std::vector<Flaw> found;
  if (conversions_.empty()) return found;
  std::vector<std::pair<const FunctionDecl*, std::set<std::string>>> kernels;
  for (const FunctionDecl* function : frontend_.functions()) {
    if (is_kernel(*function)) kernels.emplace_back(function, calls.reach(link_name(*function)));
  }
  for (const Conversion& conversion : conversions_) {
    if (conversion.is_null) continue;
    const std::size_t before = found.size();
    for (const auto& [kernel, reached] : kernels) {
      if (!conversion.function || !reached.contains(link_name(*conversion.function))) continue;
      const auto* origin = std::find_if(kernel->param_begin(), kernel->param_end(), [&](const ParmVarDecl* parameter) {
        return conversion.origin && flow.flows_into(*parameter, *conversion.origin);
      });
      found.push_back(explain(conversion, kernel, origin == kernel->param_end() ? nullptr : *origin));
    }
    if (found.size() == before) found.push_back(explain(conversion, nullptr, nullptr));
  }
  return found;
}

Flaw SpaceCasts::explain(const Conversion& conversion, const FunctionDecl* kernel, const ParmVarDecl* origin) const {
  Flaw flaw{.kind = Flaw::Kind::address_space_cast, .position = frontend_.position(conversion.range)};
  if (kernel) flaw.kernel = kernel->getNameAsString();
  const LangAS space = conversion.from.getAddressSpace();
  const std::string from = space_name(space);
  const std::string to = space_name(conversion.to.getAddressSpace());

  flaw.message = "A " + from + " pointer";
  if (origin) {
    flaw.arg_index = origin->getFunctionScopeIndex();
    flaw.arg_name = origin->getNameAsString();
    flaw.message += " from " + flaw.arg_name + " (argument " + std::to_string(*flaw.arg_index) + ")";
  }
  const unsigned action = conversion.action;
  flaw.message += action == casting     ? " is cast to"
                  : action == passing   ? " is passed as"
                  : action == returning ? " is returned as"
                                        : " is assigned to";
  flaw.message += " a " + to + " pointer.";
  if (to == "private") flaw.message += " A pointer that names no address space points to private memory.";
  flaw.message += " Drivers either refuse this or use the address in the wrong memory.";

  const std::string corrected = pointer_name(space, conversion.to, frontend_.context());
  if (action == casting) {
    flaw.hint = "keep the address space: (" + corrected + ")" + conversion.operand +
                ", and give whatever holds the result the type " + corrected + ".";
  } else {
    const std::string receiver = action == passing ? "parameter" : action == returning ? "result" : "variable";
    flaw.hint = "keep the address space: declare the " + receiver + " as " + corrected + ".";
  }
  return flaw;
}

}  // namespace clsan::compiler
