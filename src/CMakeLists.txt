include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
md_embed(md_builtin_potentials data/potentials
  lindsay-broido-2010 C_lindsay_broido_2010.tersoff
  lindsay-broido-rescaled C_lindsay_broido_rescaled.tersoff
  kinaci-2012 BNC_kinaci_2012.tersoff
  erhart-albe-2005 SiC_erhart_albe_2005.tersoff
  tersoff-1988 Si_tersoff_1988.tersoff)

# All of the engine but the dynamic kernel.
add_library(md_engine STATIC
  base/error.c base/memory.c base/memory_limit.c base/spelling.c
  model/cell.c model/elements.c model/frame.c model/results.c model/settings.c model/span.c
  model/system.c model/tersoff.c model/thermo.c model/velocities.c
  neighbors/bins.c neighbors/host_bins.c neighbors/list.c neighbors/overlap.c neighbors/rule.c
  neighbors/shape.c neighbors/stacking.c
  builders/defects.c builders/edit.c builders/honeycomb.c builders/polycrystal.c
  backend/backend.c backend/host_state.c backend/state.c
  backend/reference/driven.c backend/reference/reference.c backend/reference/site.c
  backend/cpu/cpu.c backend/cpu/dispatch.c backend/cpu/driven.c backend/cpu/links.c
  backend/cpu/team.c
  measure/averages.c measure/blocks.c measure/channel.c measure/curve.c measure/elastic.c
  measure/force_constants.c measure/free_paths.c measure/geometry.c measure/green_kubo.c
  measure/hardening.c measure/heat.c measure/hnemd.c measure/indentation.c measure/loading.c
  measure/measure.c measure/nemd.c measure/phonons.c measure/relaxation.c measure/segment.c
  measure/spectrum.c
  io/archive.c io/config.c io/config_differ.c io/config_keys.c io/config_override.c
  io/config_print.c io/config_read.c io/config_scan.c io/config_scope.c io/config_source.c
  io/config_sweep.c io/h5md_header.c io/h5md_results.c io/h5md_structure.c io/h5md_writer.c
  io/hdf5_handle.c io/hdf5_series.c io/lammps_read.c io/lammps_write.c io/lines.c io/output_path.c
  io/structure_file.c io/tersoff_file.c io/trajectory.c io/xyz.c io/xyz_structure.c io/xyz_write.c
  sim/access.c sim/campaign.c sim/checkpoint.c sim/drift.c sim/final_structure.c sim/groups.c sim/jobs.c
  sim/lattice.c sim/modifiers.c sim/needs.c sim/plan.c sim/plan_cell.c sim/plan_roles.c sim/pool.c
  sim/record.c sim/recorder.c sim/rescue.c sim/resume.c sim/setup.c sim/simulation.c
  sim/stage_keys.c sim/stage_run.c sim/start.c sim/structure.c sim/version.c sim/workers.c
  ${CMAKE_CURRENT_BINARY_DIR}/md_builtin_potentials.c)
target_link_libraries(md_engine PUBLIC md_flags m md::hdf5 md::zlib
  PRIVATE md::libconfig md::lapacke md::fftw OpenMP::OpenMP_C Threads::Threads)

# The cpu backend's arithmetic, once for each instruction set and precision.
function(md_add_cpu_kernel simd)
  foreach(precision mixed double)
    set(name md_cpu_${simd}_${precision})
    add_library(${name} OBJECT backend/cpu/tile.c)
    target_compile_definitions(${name} PRIVATE
      MD_CPU_KERNEL=${name} MD_DOUBLE=$<STREQUAL:${precision},double>)
    target_compile_options(${name} PRIVATE ${ARGN})
    target_link_libraries(${name} PRIVATE md_flags)
    target_sources(md_engine PRIVATE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

md_add_cpu_kernel(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  md_add_cpu_kernel(avx2 -mavx2 -mfma)
  md_add_cpu_kernel(avx512 -mavx512f -mavx2 -mfma -mprefer-vector-width=512)
endif()

# With it. The programs link this, so that each runs by itself.
add_library(md_whole INTERFACE)
target_link_libraries(md_whole INTERFACE md_engine)
if(MD_CUDA)
  target_sources(md_engine PRIVATE backend/cuda/advance.c backend/cuda/cuda.c
    backend/cuda/list_policy.c backend/cuda/memory.c backend/cuda/rebuild.c backend/cuda/tiling.c)
  target_link_libraries(md_engine PUBLIC md_kernels)
  target_link_libraries(md_whole INTERFACE md_kernels md_dynamic)
else()
  target_sources(md_engine PRIVATE backend/cuda/absent.c)
endif()

# libmdrun exports what the header declares. Debian's static libraries cannot go into a shared one.
if(NOT MD_STATIC)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/mdrun.h)
  file(STRINGS include/mdrun.h declarations REGEX "^[a-z].*[ *]md_[a-z_]+\\(")
  list(FILTER declarations EXCLUDE REGEX "^typedef")
  string(REGEX MATCHALL "md_[a-z_]+\\(" functions "${declarations}")
  string(REPLACE "(" "" functions "${functions}")
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(GENERATE OUTPUT ${exports} CONTENT "{ global: ${functions}; local: *; };\n")
  list(TRANSFORM functions PREPEND "LINKER:--undefined=")

  add_library(mdrun SHARED sim/version.c)
  target_link_libraries(mdrun PRIVATE md_whole)
  target_link_options(mdrun PRIVATE ${functions} "LINKER:--version-script=${exports}")
  target_include_directories(mdrun INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(mdrun PROPERTIES LINK_DEPENDS ${exports})
  if(NOT SKBUILD) # a wheel holds no links
    set_target_properties(mdrun PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  endif()
endif()

file(GLOB configs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.cfg)
list(TRANSFORM configs REPLACE ".*/(.*)[.]cfg" "\\1;\\1.cfg")
md_embed(md_examples configs ${configs})

add_executable(md-run cli/campaign.c cli/main.c cli/print.c cli/progress.c cli/stop.c
  ${CMAKE_CURRENT_BINARY_DIR}/md_examples.c)
target_link_libraries(md-run PRIVATE md_whole)
if(MD_MPI)
  target_sources(md-run PRIVATE cli/ranks_mpi.c)
  target_link_libraries(md-run PRIVATE MPI::MPI_C)
else()
  target_sources(md-run PRIVATE cli/ranks_alone.c)
endif()
