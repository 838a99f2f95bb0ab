adgen_library(frontend DEPENDS adgen_rules adgen_tree ${ADGEN_CLANG_LIBRARY})

# Clang's AST takes most of each file's compile time.
file(GLOB plain_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB clang_sources CONFIGURE_DEPENDS clang/*.cpp)
target_sources(adgen_frontend PRIVATE ${clang_sources})
target_precompile_headers(adgen_frontend PRIVATE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h>
                          <clang/AST/StmtCXX.h> <clang/Lex/Preprocessor.h>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
