#include "compiler/tool/program_facts.h"

#include "compiler/tool/frontend.h"
#include "compiler/tool/parameters.h"

namespace clsan::compiler {

Facts find_facts(const Request& request) {
  Facts facts;
  for (const Unit& unit : request.units) {
    Frontend frontend(unit);
    frontend.parse();
    for (const Frontend::Error& error : frontend.errors()) facts.errors.push_back(error.text);
    facts.files.insert(frontend.files().read_from_disk().begin(), frontend.files().read_from_disk().end());
    facts.missing.insert(facts.missing.end(), frontend.files().missing().begin(), frontend.files().missing().end());
    for (const clang::FunctionDecl* function : frontend.functions()) {
      if (!function->hasAttr<clang::OpenCLKernelAttr>() || function->isInvalidDecl()) continue;
      KernelFacts kernel{function->getNameAsString(), frontend.position(function->getLocation())};
      for (const auto* parameter : function->parameters()) kernel.parameters.push_back(describe_parameter(*parameter));
      facts.kernels.push_back(std::move(kernel));
    }
  }
  return facts;
}

}  // namespace clsan::compiler
