// adgen explain: says what the planner decided, and why.
#include <llvm/Support/raw_ostream.h>

#include <memory>

#include "commands.h"
#include "explain/report.h"

namespace adgen {

void addExplainCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status) {
  const auto request = std::make_shared<Request>();
  CLI::App* command = app.add_subcommand("explain", "Say what is active, taped and atomic, and why");
  addInputOptions(*command, *request);
  command->add_flag("--json")->description("Print it as JSON");
  command->callback([command, request, &clangFlags, &status] {
    completeRequest(*command, clangFlags, *request);
    const std::vector<explain::Report> reports = explain::reportOn(derive(*request));
    llvm::outs() << (command->count("--json") > 0 ? explain::asJson(reports) : explain::asText(reports));
    status = 0;
  });
}

}  // namespace adgen
