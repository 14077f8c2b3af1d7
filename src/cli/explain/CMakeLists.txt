belay_require(zlib zlib zlib1g-dev)

# A library, so that the fuzzer can link it too.
add_library(belay_explain OBJECT
  causes.c clean.c codes.c collector.c diagnosis.c explain.c facts.c incident.c inputs.c join.c
  operator_name.c parser.c pattern.c printable.c reader.c report.c report_json.c report_text.c
  rule_index.c rules.c source.c)
target_include_directories(belay_explain PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(belay_explain PUBLIC PkgConfig::jansson PkgConfig::zlib)
