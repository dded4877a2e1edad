#include "compiler/tool/frontend.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "compiler/tool/build_options.h"
#include "compiler/tool/builtin_overloads.h"

namespace clsan::compiler {
namespace {

constexpr std::string_view base_header =
#include "opencl-c-base.h.inc"
    ;

std::string triple(const Dialect& dialect) {
  const bool wide = dialect.address_bits == 64;
  if (dialect.target == Dialect::Target::nvptx) return wide ? "nvptx64-nvidia-nvcl" : "nvptx-nvidia-nvcl";
  if (dialect.target == Dialect::Target::spir) return wide ? "spir64-unknown-unknown" : "spir-unknown-unknown";
  const llvm::Triple host(llvm::sys::getProcessTriple());
  return (wide ? host.get64BitArchVariant() : host.get32BitArchVariant()).str();
}

const char* standard(std::uint32_t version) {
  if (version >= 300) return "-cl-std=CL3.0";
  if (version >= 200) return "-cl-std=CL2.0";
  if (version >= 120) return "-cl-std=CL1.2";
  return version >= 110 ? "-cl-std=CL1.1" : "-cl-std=CL1.0";
}

bool is_extension(std::string_view name) {
  return name.starts_with("cl_") || name.starts_with("cles_") || name.starts_with("__opencl_c_");
}

std::string extensions(const Dialect& dialect) {
  if (dialect.macros.empty()) return "-cl-ext=+all";
  std::set<std::string> names;
  for (const auto& [name, value] : dialect.macros) {
    if (is_extension(name)) names.insert(name);
  }
  // Clang refuses a target that has the first of a pair without the second.
  static constexpr std::pair<const char*, const char*> implications[] = {
      {"cl_khr_fp64", "__opencl_c_fp64"},
      {"__opencl_c_fp64", "cl_khr_fp64"},
      {"cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"},
      {"__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"},
      {"__opencl_c_3d_image_writes", "__opencl_c_images"},
      {"__opencl_c_read_write_images", "__opencl_c_images"},
      {"__opencl_c_pipes", "__opencl_c_generic_address_space"},
      {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space"},
      {"__opencl_c_device_enqueue", "__opencl_c_program_scope_global_variables"}};
  for (const auto& [first, second] : implications) {
    if (names.contains(first)) names.insert(second);
  }
  std::string option = "-cl-ext=-all";
  for (const std::string& name : names) option += ",+" + name;
  return option;
}

std::vector<std::string> arguments(const Unit& unit, const BuildOptions& options, const IncludeFiles& files) {
  // -Wno-everything also silences what older compilers only warned about, such as int-conversion and implicit-int.
  std::vector<std::string> words = {"-triple",
                                    triple(unit.dialect),
                                    "-xcl",
                                    standard(options.version.value_or(unit.dialect.version)),
                                    extensions(unit.dialect),
                                    "-nostdsysteminc",
                                    "-nobuiltininc",
                                    "-fno-spell-checking",
                                    "-fbracket-depth",
                                    "4096",
                                    "-Wno-everything"};
  if (unit.dialect.target == Dialect::Target::nvptx) words.emplace_back("-fgnu-keywords");
  words.insert(words.end(), options.language_flags.begin(), options.language_flags.end());

  words.push_back("-I" + std::string(IncludeFiles::header_folder));
  words.push_back("-I" + files.absolute("."));
  for (const std::string& folder : options.include_folders) words.push_back("-I" + files.absolute(folder));
  if (const auto slash = unit.name.rfind('/'); slash != std::string::npos) {
    words.push_back("-I" + files.absolute(unit.name.substr(0, slash + 1)));
  }
  return words;
}

std::string undefine(const std::string& name) { return "#undef " + name.substr(0, name.find('(')) + "\n"; }

std::string define(const std::string& name, const std::string& value) {
  // The empty line absorbs a trailing backslash.
  return undefine(name) + "#define " + name + " " + value.substr(0, value.find_first_of("\r\n")) + "\n\n";
}

std::string prelude(const Dialect& dialect, const BuildOptions& options, const clang::LangOptions& language) {
  std::string text = "# 1 \"<driver>\" 3\n";
  text += define("__OPENCL_VERSION__", std::to_string(std::max(language.OpenCLVersion, 120U)));
  for (const auto& [name, value] : dialect.macros) {
    if (is_extension(name)) text += define(name, value);
  }
  text += base_header;
  for (const std::string& name : dialect.absent) text += undefine(name);
  for (const auto& [name, value] : dialect.macros) text += define(name, value);
  // Clang declares vload and its kin only while this is defined.
  if (!language.OpenCLGenericAddressSpace) text += define("__opencl_c_named_address_space_builtins", "1");
  // Some drivers' headers leave these on, and programs come to rely on it.
  for (const std::string name : {"cl_khr_fp16", "cl_khr_fp64"}) {
    if (dialect.macros.contains(name)) text += "#pragma OPENCL EXTENSION " + name + " : enable\n";
  }
  text += "# 1 \"<command line>\"\n";
  for (const auto& [name, value] : options.macros) {
    if (!name.empty()) text += value ? define(name, *value) : undefine(name);
  }
  return text;
}

/// Does the work of -fdeclare-opencl-builtins, which by itself makes all of a function's overloads anew at each
/// mention.
class BuiltinDeclarations : public clang::ExternalSemaSource {
 public:
  explicit BuiltinDeclarations(clang::LangOptions& language) : language_(language) {}

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope*) override {
    // A program may define a function of the same name for itself.
    if (result.isForRedeclaration() || result.getLookupKind() != clang::Sema::LookupOrdinaryName) return false;
    const auto [entry, is_new] = known_.try_emplace(result.getLookupName().getAsIdentifierInfo());
    if (is_new) {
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

class Frontend::Collector : public clang::DiagnosticConsumer {
 public:
  explicit Collector(Frontend& frontend) : frontend_(frontend) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    if (frontend_.filter_ && frontend_.filter_(diagnostic)) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    std::string place;
    if (diagnostic.getLocation().isValid()) {
      const Position at = frontend_.position(diagnostic.getLocation());
      place = at.file + ":" + std::to_string(at.line) + ":" + std::to_string(at.column) + ": ";
    }
    frontend_.errors_.push_back({diagnostic.getID(), diagnostic.getLocation(), place + "error: " + message.c_str()});
  }

 private:
  Frontend& frontend_;
};

Frontend::Frontend(const Unit& unit)
    : files_(llvm::makeIntrusiveRefCnt<IncludeFiles>(unit)), compiler_(std::make_unique<clang::CompilerInstance>()) {
  const BuildOptions options = parse_build_options(unit.options);
  const std::vector<std::string> words = arguments(unit, options, *files_);
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);

  clang::CompilerInstance& compiler = *compiler_;
  compiler.createDiagnostics(new Collector(*this));
  clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, compiler.getDiagnostics());
  clang::ProcessWarningOptions(compiler.getDiagnostics(), compiler.getDiagnosticOpts());
  compiler.getPreprocessorOpts().DisablePragmaDebugCrash = true;
  if (!compiler.createTarget() || !errors_.empty()) {
    throw std::runtime_error(errors_.empty() ? "error: Clang does not know the target" : errors_.front().text);
  }

  compiler.createSourceManager(*compiler.createFileManager(files_));
  clang::SourceManager& sources = compiler.getSourceManager();
  const llvm::StringRef source = llvm::StringRef(unit.source).rtrim('\0');
  sources.setMainFileID(sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(source, unit.name)));

  compiler.createPreprocessor(clang::TU_Complete);
  clang::Preprocessor& reader = preprocessor();
  reader.setPredefines(reader.getPredefines() + prelude(unit.dialect, options, compiler.getLangOpts()));
  reader.getBuiltinInfo().initializeBuiltins(reader.getIdentifierTable(), compiler.getLangOpts());
  compiler.createASTContext();
  compiler.setASTConsumer(keep_overloaded_builtins_visible());
  compiler.createSema(clang::TU_Complete, nullptr);
  compiler.getSema().addExternalSource(new BuiltinDeclarations(compiler.getLangOpts()));
}

Frontend::~Frontend() = default;

void Frontend::parse(ErrorFilter filter) {
  filter_ = std::move(filter);
  clang::ParseAST(compiler_->getSema());
  filter_ = {};
}

clang::Preprocessor& Frontend::preprocessor() const { return compiler_->getPreprocessor(); }

clang::ASTContext& Frontend::context() const { return compiler_->getASTContext(); }

std::vector<const clang::FunctionDecl*> Frontend::functions() const {
  std::vector<const clang::FunctionDecl*> found;
  for (const clang::Decl* declaration : context().getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody()) found.push_back(function);
  }
  return found;
}

Position Frontend::position(clang::SourceRange range) const {
  if (range.getBegin().isInvalid()) return {};
  const clang::SourceManager& sources = compiler_->getSourceManager();
  const clang::SourceLocation begin = sources.getFileLoc(range.getBegin());
  const auto [file, offset] = sources.getDecomposedLoc(begin);
  const llvm::StringRef buffer = sources.getBufferData(file);

  llvm::StringRef name = sources.getBufferName(begin);
  name.consume_front(IncludeFiles::header_folder);
  Position at{.file = name.str(), .line = sources.getLineNumber(file, offset)};
  std::size_t line_start = offset - (sources.getColumnNumber(file, offset) - 1);
  if (line_start == 0 && offset >= 3 && buffer.starts_with("\xEF\xBB\xBF")) line_start = 3;
  const std::size_t line_end = std::min(buffer.find_first_of("\r\n", offset), buffer.size());
  at.column = offset - line_start + 1;
  at.text = buffer.slice(line_start, line_end).str();

  clang::SourceLocation last = range.getEnd().isValid() ? range.getEnd() : begin;
  last = sources.isMacroArgExpansion(last) ? sources.getFileLoc(last) : sources.getExpansionRange(last).getEnd();
  if (sources.getFileID(last) != file || sources.getFileOffset(last) < offset) last = begin;
  const std::size_t end =
      sources.getFileOffset(last) + clang::Lexer::MeasureTokenLength(last, sources, compiler_->getLangOpts());
  at.length = std::min(end, line_end) - offset;
  return at;
}

const clang::FunctionDecl* Frontend::current_function() const {
  return compiler_->getSema().getCurFunctionDecl(/*AllowLambda=*/true);
}

const clang::NamedDecl* Frontend::visible_declaration(const clang::IdentifierInfo* name) const {
  clang::IdentifierResolver& resolver = compiler_->getSema().IdResolver;
  for (auto found = resolver.begin(name); found != resolver.end(); ++found) {
    if ((*found)->isInIdentifierNamespace(clang::Decl::IDNS_Ordinary)) return *found;
  }
  return nullptr;
}

}  // namespace clsan::compiler
