# Runs scripts/operator_generator, which derives the aclnnop/ headers, both entry points of each
# operator and the manual's list from the tables in src/api/aclnn/operators.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# belay_generate_operators(OUT_SOURCES). It runs while configuring, since only the tables say which
# files there will be; a change to anything that it reads configures again.
function(belay_generate_operators out_sources)
  set(root ${PROJECT_SOURCE_DIR})
  file(GLOB inputs CONFIGURE_DEPENDS
    ${root}/scripts/operator_generator/*.py
    ${root}/src/api/aclnn/operators/*/*.table
    ${root}/include/aclnnop/*_extra.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs}
    ${root}/src/api/aclnn/data_type.h
    ${root}/src/api/aclnn/operators/called_by_clients.txt
    ${root}/src/api/aclnn/operators/compiled.table
    ${root}/src/api/aclnn/operators/sources.txt
    ${root}/src/engine/plan/expressions.def)

  set(manual ${PROJECT_BINARY_DIR}/share/doc/belay/operator-list.md)
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -B -m operator_generator --project ${root}
            --sources ${CMAKE_CURRENT_BINARY_DIR}/generated
            --headers ${BELAY_TOOLKIT_BUILD}/include/aclnnop --manual ${manual}
    WORKING_DIRECTORY ${root}/scripts
    OUTPUT_VARIABLE sources OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${manual} DESTINATION share/doc/belay)
  string(REPLACE "\n" ";" sources "${sources}")
  set(${out_sources} ${sources} PARENT_SCOPE)
endfunction()
