find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(Threads REQUIRED)

adgen_library(executor DEPENDS adgen_compile Boost::context Threads::Threads
              PRECOMPILE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
# The toolkit's headers give the runtime API its types. None of its libraries is linked.
target_include_directories(adgen_executor SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
