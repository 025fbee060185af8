# What the scenarios need beyond the test support. Their programs are made by the folder above.

add_library(noh_scenario_fixtures STATIC fixtures/scenario.c fixtures/memory.c)
target_link_libraries(noh_scenario_fixtures PUBLIC noh_test_support)
target_link_options(noh_scenario_fixtures INTERFACE LINKER:--wrap=noh__os_map,--wrap=noh__os_unmap
                                                    LINKER:--undefined=__wrap_noh__os_map)

get_property(scenarios DIRECTORY .. PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER scenarios INCLUDE REGEX "^scenarios_")
foreach(scenario IN LISTS scenarios)
  target_link_libraries(${scenario} PRIVATE noh_scenario_fixtures)
endforeach()
