#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/tool/frontend/clang.h"

/// Small questions about the syntax tree.
namespace clsan::compiler {

/// Visits a statement, which may be null, and all that is inside it.
void for_each_node(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit);
/// The same without sizeof and its kin, whose operands never run.
void for_each_evaluated(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt&)> visit);

/// The variable that the expression names or reads, if it does no more than that. The expression may be null.
const clang::VarDecl* named_variable(const clang::Expr* expression);
/// All that it names, from left to right.
std::vector<const clang::VarDecl*> variables_in(const clang::Expr* expression);

/// The definition of the function called, if this unit has it and no other can replace it.
const clang::FunctionDecl* called_helper(const clang::CallExpr& call);

bool is_kernel(const clang::FunctionDecl& function);

/// Whether the expression is a null pointer, or the constant 0.
bool is_null(const clang::Expr* expression, clang::ASTContext& context);

/// Whether the two are written alike, apart from parentheses and implicit conversions around them.
bool are_alike(const clang::Expr* one, const clang::Expr* other, const clang::ASTContext& context);

/// What decides whether, or how often, the statement's other parts run. Null if nothing does.
const clang::Expr* condition_of(const clang::Stmt* statement);
/// Null unless the statement is a loop.
const clang::Stmt* body_of(const clang::Stmt* statement);

/// The statement without its labels and attributes.
const clang::Stmt* bare(const clang::Stmt* statement);

bool is_in_local_memory(clang::QualType type);
/// Whether each call of its function, in each work-item, has its own.
bool is_private_variable(const clang::VarDecl& variable);

/// "global", "local", "constant", "generic" or "private".
std::string space_name(clang::LangAS space);
/// The generic address space may be any other.
bool may_be_same_space(clang::LangAS one, clang::LangAS other);

/// 0 for a type that has no size.
std::uint64_t size_of(clang::QualType type, const clang::ASTContext& context);

/// Without a 3-vector's fourth lane, which is padding and need not be there.
std::uint64_t data_size_of(clang::QualType type, const clang::ASTContext& context);
std::uint64_t alignment_of(clang::QualType type, const clang::ASTContext& context);

}  // namespace clsan::compiler
