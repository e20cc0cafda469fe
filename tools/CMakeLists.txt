add_executable(md-compare md-compare.c)
target_link_libraries(md-compare PRIVATE mdrun)
