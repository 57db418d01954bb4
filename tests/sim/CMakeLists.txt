if(STN_CORE_ONLY)
  return()
endif()
add_library(sim_harness STATIC harness.c)
target_link_libraries(sim_harness PUBLIC stn_test_support stn_full)

# These two also use the test driver, where there is one.
set(gpu)
set(other_backend cpu)
if(STN_HAVE_CUDA)
  set(gpu GPU)
  set(other_backend cuda)
endif()
stn_test(points ${gpu} RANKS 4 LIBRARIES sim_harness)
target_compile_definitions(sim_points PRIVATE OTHER_BACKEND="${other_backend}")
stn_test(faults ${gpu} RANKS 2 SOURCES faults.c LIBRARIES sim_harness)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults.c)
file(STRINGS faults.c wrappers REGEX "^(DECLARE|OPENS|GIVES|DOES)\\(")
foreach(line IN LISTS wrappers)
  string(REGEX MATCH "([A-Za-z0-9_]+), \\(" unused "${line}")
  target_link_options(sim_faults PRIVATE "LINKER:--wrap=${CMAKE_MATCH_1}")
endforeach()

stn_test(arrays RANKS 3 LIBRARIES sim_harness)
stn_test(float_mode RANKS 2 LIBRARIES sim_harness)
stn_test(loop RANKS 3 LIBRARIES sim_harness)
stn_test(misuse RANKS 2 LIBRARIES sim_harness)
stn_test(full_disk RANKS 2 LIBRARIES sim_harness)
set_target_properties(sim_full_disk PROPERTIES ENABLE_EXPORTS ON)

# Thousands of short runs: a rank that yields its core at every message would wait long for it.
set_tests_properties(sim.faults PROPERTIES PROCESSORS 2 LABELS slow)
set_property(TEST sim.faults APPEND PROPERTY ENVIRONMENT OMPI_MCA_mpi_yield_when_idle=0)
