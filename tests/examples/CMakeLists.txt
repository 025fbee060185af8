# The example programs, run as a user runs them.

if(NOT NOH_PROGRAMS)
  return()
endif()

add_test(NAME counter COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/counter.sh $<TARGET_FILE:counter>)
noh_limit_tests(counter)

foreach(workers 1 2 8)
  add_test(NAME dupes/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dupes.py)
  set_property(TEST dupes/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers}
               DUPES=$<TARGET_FILE:dupes>)
  noh_limit_tests(dupes/${workers})
endforeach()

add_test(NAME squares-and-render COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loops.sh $<TARGET_FILE:squares>
                                         $<TARGET_FILE:render>)
noh_limit_tests(squares-and-render)

foreach(workers 1 2 8)
  add_test(NAME keeper-and-sheet/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/collector.sh
                                                    $<TARGET_FILE:keeper> $<TARGET_FILE:sheet>)
  set_property(TEST keeper-and-sheet/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers})
  noh_limit_tests(keeper-and-sheet/${workers})
endforeach()

foreach(workers 1 2 8)
  add_test(NAME port-examples/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ports.py)
  set_property(TEST port-examples/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers}
               EXAMPLES=$<TARGET_FILE_DIR:pipeline>)
  noh_limit_tests(port-examples/${workers})
endforeach()

# It has no workers, so it runs once.
if(TARGET sql)
  add_test(NAME sql COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sql.py)
  set_property(TEST sql PROPERTY ENVIRONMENT SQL=$<TARGET_FILE:sql>)
  noh_limit_tests(sql)
endif()

foreach(workers 1 2 8)
  add_test(NAME supervised-pool/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pool.sh
                                                   $<TARGET_FILE:pool>)
  set_property(TEST supervised-pool/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers})
  noh_limit_tests(supervised-pool/${workers})
endforeach()

function(noh_add_server_test name script)
  foreach(workers 1 2 8)
    add_test(NAME ${name}/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    set_property(TEST ${name}/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers}
                 EXAMPLES=$<TARGET_FILE_DIR:kv> PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
    noh_limit_tests(${name}/${workers})
  endforeach()
endfunction()

noh_add_server_test(kv-replies kv_replies.py)
noh_add_server_test(kv-server kv_server.py)
noh_add_server_test(chat chat.py)
noh_add_server_test(cluster primes.py)

if(TARGET jobs)
  foreach(workers 1 2 8)
    add_test(NAME jobs/${workers} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/jobs.py)
    set_property(TEST jobs/${workers} PROPERTY ENVIRONMENT NOH_WORKERS=${workers}
                 JOBS=$<TARGET_FILE:jobs>)
    noh_limit_tests(jobs/${workers})
  endforeach()
endif()
