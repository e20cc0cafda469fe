add_executable(md-compare md-compare.c)
target_link_libraries(md-compare PRIVATE md_engine)

add_executable(md-convert md-convert.c)
target_link_libraries(md-convert PRIVATE md_engine)

add_executable(md-bench bench/cases.c bench/command.c bench/gpumd.c bench/lammps.c bench/main.c
  bench/measure.c bench/peers.c bench/report.c)
target_link_libraries(md-bench PRIVATE md_whole)
