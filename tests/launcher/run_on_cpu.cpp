// usage: adgen_run_on_cpu FILE...
// Runs a CUDA program on the CPU executor, and exits as it does. The files are compiled as one.
#include <iostream>

#include "executor/executor.h"

int main(int argc, char** argv) {
  adgen::SourceFile whole{"whole_program.cu", ""};
  for (const std::string file : std::span(argv + 1, argv + argc)) whole.text += "#include \"" + file + "\"\n";
  try {
    const adgen::executor::Outcome outcome = adgen::executor::runProgram({.path = whole.path, .memoryFiles = {whole}});
    if (!outcome.fault) return outcome.status;
    std::cerr << render(*outcome.fault);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
  }
  return 1;
}
