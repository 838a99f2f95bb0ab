adgen_library(frontend DEPENDS adgen_rules adgen_tree ${ADGEN_CLANG_LIBRARY}
              PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h> <clang/AST/StmtCXX.h>
                         <clang/Lex/Preprocessor.h>)
file(GLOB clang_sources CONFIGURE_DEPENDS clang/*.cpp)
target_sources(adgen_frontend PRIVATE ${clang_sources})
