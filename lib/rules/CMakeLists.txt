adgen_library(rules DEPENDS adgen_support nlohmann_json::nlohmann_json)
