#include "compiler/tool/frontend/built_in_declarations.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

#include <map>
#include <vector>

namespace clsan::compiler {
namespace {

/// Clang's table offers a function only while the macros of its features are defined. Drivers have functions whose
/// features they do not announce, so for the length of a look-up the macros seem to be there.
class AllFeatures {
 public:
  explicit AllFeatures(const clang::Preprocessor& reader) : reader_(reader) {
    for (const char* feature :
         {"atomic_order_seq_cst", "atomic_scope_device", "device_enqueue", "images", "integer_dot_product_input_4x8bit",
          "integer_dot_product_input_4x8bit_packed", "kernel_clock_scope_device", "kernel_clock_scope_sub_group",
          "kernel_clock_scope_work_group", "pipes", "read_write_images", "work_group_collective_functions"}) {
      set(feature, true);
    }
    for (const std::string type : {"ext_fp16", "ext_fp32", "ext_fp64"}) {
      for (const char* space : {"_global", "_local"}) {
        for (const char* use : {"_atomic_add", "_atomic_load_store", "_atomic_min_max"}) set(type + space + use, true);
      }
    }
    // These choose between two sets of overloads, so they follow the language.
    set("generic_address_space", reader.getLangOpts().OpenCLGenericAddressSpace);
    set("named_address_space_builtins", !reader.getLangOpts().OpenCLGenericAddressSpace);
  }
  AllFeatures(const AllFeatures&) = delete;
  ~AllFeatures() {
    for (const auto& [macro, was_defined] : before_) macro->setHasMacroDefinition(was_defined);
  }

 private:
  void set(const std::string& feature, bool is_defined) {
    clang::IdentifierInfo* macro = reader_.getIdentifierInfo("__opencl_c_" + feature);
    before_.emplace_back(macro, macro->hasMacroDefinition());
    macro->setHasMacroDefinition(is_defined);
  }

  const clang::Preprocessor& reader_;
  std::vector<std::pair<clang::IdentifierInfo*, bool>> before_;
};

/// Does the work of -fdeclare-opencl-builtins, which by itself makes all of a function's overloads anew at each
/// mention.
class BuiltInTable : public clang::ExternalSemaSource {
 public:
  explicit BuiltInTable(clang::LangOptions& language) : language_(language) {}

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope*) override {
    // A program may define a function of the same name for itself.
    if (result.isForRedeclaration() || result.getLookupKind() != clang::Sema::LookupOrdinaryName) return false;
    const auto [entry, is_new] = known_.try_emplace(result.getLookupName().getAsIdentifierInfo());
    if (is_new) {
      const AllFeatures features(result.getSema().getPreprocessor());
      language_.DeclareOpenCLBuiltins = true;
      result.getSema().LookupBuiltin(result);
      language_.DeclareOpenCLBuiltins = false;
      entry->second.assign(result.begin(), result.end());
    } else {
      for (clang::NamedDecl* overload : entry->second) result.addDecl(overload);
      if (entry->second.size() > 1) result.resolveKind();
    }
    return !result.empty();
  }

 private:
  clang::LangOptions& language_;
  std::map<const clang::IdentifierInfo*, std::vector<clang::NamedDecl*>> known_;
};

}  // namespace

void declare_built_ins_on_demand(clang::CompilerInstance& compiler) {
  compiler.getSema().addExternalSource(new BuiltInTable(compiler.getLangOpts()));
}

}  // namespace clsan::compiler
