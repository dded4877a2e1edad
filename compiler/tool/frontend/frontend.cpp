#include "compiler/tool/frontend/frontend.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <clang/Sema/Sema.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/protocol/quotation.h"
#include "compiler/tool/frontend/build_options.h"
#include "compiler/tool/frontend/built_in_declarations.h"
#include "compiler/tool/frontend/builtin_overloads.h"
#include "compiler/tool/frontend/cxx_subset.h"
#include "compiler/tool/frontend/directives.h"
#include "compiler/tool/frontend/prelude.h"

namespace clsan::compiler {
namespace {

const char* standard(std::uint32_t version) {
  if (version >= 300) return "-cl-std=CL3.0";
  if (version >= 200) return "-cl-std=CL2.0";
  if (version >= 120) return "-cl-std=CL1.2";
  return version >= 110 ? "-cl-std=CL1.1" : "-cl-std=CL1.0";
}

std::vector<std::string> arguments(const Unit& unit, const BuildOptions& options, const IncludeFiles& files) {
  // -Wno-everything also silences what older compilers only warned about, such as int-conversion and implicit-int.
  std::vector<std::string> words = {"-triple",
                                    triple(unit.dialect),
                                    "-xcl",
                                    standard(options.version.value_or(unit.dialect.version)),
                                    extensions_option(unit.dialect),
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

}  // namespace

class Frontend::Collector : public clang::DiagnosticConsumer {
 public:
  Collector(Frontend& frontend, bool is_cxx) : frontend_(frontend), is_cxx_(is_cxx) {}

  [[nodiscard]] bool is_cxx() const { return is_cxx_; }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    // A vendor's declaration may need a type that this device lacks.
    if (diagnostic.getLocation().isValid() && is_drivers(frontend_.preprocessor(), diagnostic.getLocation())) return;
    if (frontend_.filter_ && frontend_.filter_(diagnostic)) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    if (is_cxx_) message += " (clsan reads C++ for OpenCL only as far as it is also OpenCL C)";
    std::string place;
    if (diagnostic.getLocation().isValid()) {
      const Position at = frontend_.position(diagnostic.getLocation());
      place = at.file + ":" + std::to_string(at.line) + ":" + std::to_string(at.column) + ": ";
    }
    frontend_.errors_.push_back({diagnostic.getID(), diagnostic.getLocation(), place + "error: " + message.c_str()});
  }

 private:
  Frontend& frontend_;
  bool is_cxx_;
};

Frontend::Frontend(const Unit& unit)
    : files_(llvm::makeIntrusiveRefCnt<IncludeFiles>(unit)), compiler_(std::make_unique<clang::CompilerInstance>()) {
  const BuildOptions options = parse_build_options(unit.options);
  const std::vector<std::string> words = arguments(unit, options, *files_);
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);

  clang::CompilerInstance& compiler = *compiler_;
  compiler.createDiagnostics(new Collector(*this, options.is_cxx));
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
  reader.addCommentHandler(&comments_);
  reader.setPredefines(reader.getPredefines() + prelude(unit.dialect, options, compiler.getLangOpts().OpenCLVersion));
  reader.getBuiltinInfo().initializeBuiltins(reader.getIdentifierTable(), compiler.getLangOpts());
  compiler.createASTContext();
  compiler.setASTConsumer(keep_overloaded_builtins_visible());
  compiler.createSema(clang::TU_Complete, nullptr);
  declare_built_ins_on_demand(compiler);
}

Frontend::~Frontend() = default;

void Frontend::parse(ErrorFilter filter) {
  filter_ = std::move(filter);
  clang::ParseAST(compiler_->getSema());
  definitions_ = functions();
  if (static_cast<const Collector&>(compiler_->getDiagnosticClient()).is_cxx()) refuse_what_differs_in_cxx(*this);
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

std::string Frontend::function_around(clang::SourceLocation location) const {
  const clang::SourceManager& sources = compiler_->getSourceManager();
  const auto found = llvm::partition_point(definitions_, [&](const clang::FunctionDecl* function) {
    return function->getEndLoc().isValid() && sources.isBeforeInTranslationUnit(function->getEndLoc(), location);
  });
  if (found == definitions_.end() || (*found)->getBeginLoc().isInvalid()) return {};
  return sources.isBeforeInTranslationUnit(location, (*found)->getBeginLoc()) ? "" : (*found)->getNameAsString();
}

Position Frontend::position(clang::SourceRange range) const {
  if (range.getBegin().isInvalid()) return {};
  const clang::SourceManager& sources = compiler_->getSourceManager();
  const clang::SourceLocation begin = sources.getFileLoc(range.getBegin());
  const auto [file, offset] = sources.getDecomposedLoc(begin);
  const llvm::StringRef buffer = sources.getBufferData(file);

  // Clang finds a column in the last line by searching back from it, which is slow if that line is the whole source.
  const unsigned line_in_text = sources.getLineNumber(file, offset);
  const clang::SourceLocation start = sources.translateLineCol(file, line_in_text, 1);
  // #line gives the name and the number, but the text is what the driver was given.
  const clang::PresumedLoc presumed = sources.getPresumedLoc(start);
  llvm::StringRef name = presumed.getFilename();
  name.consume_front(IncludeFiles::header_folder);
  if (!hashes_.contains(file)) hashes_[file] = hash_of_text(buffer);
  Position at{.file = name.str(),
              .line = presumed.getLine(),
              .function = function_around(range.getBegin()),
              .text_hash = hashes_[file],
              .offset = offset,
              .line_in_text = line_in_text,
              .ignored_kinds = comments_.kinds_at(file, line_in_text)};
  std::size_t line_start = sources.getFileOffset(start);
  if (line_start == 0 && offset >= 3 && buffer.starts_with("\xEF\xBB\xBF")) line_start = 3;
  at.column = offset - line_start + 1;
  const auto [first, most] = quoted_part(at.column);
  at.text = buffer.substr(line_start + first, most).take_until([](char c) { return c == '\r' || c == '\n'; }).str();
  const std::size_t line_end = line_start + first + at.text.size();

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
