include(${PROJECT_SOURCE_DIR}/cmake/Forces.cmake)

# All of the engine but the dynamic kernel.
set(folders base model config neighbors formats forces integrate backend backend/cpu
  backend/reference structure measure stage output checkpoint sim jobs)
list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "backend/cpu/(tile|tersoff|rebo|rebo_general|nep|interlayer)[.]c$")
add_library(md_engine STATIC ${sources} ${md_force_sources})
target_link_libraries(md_engine PUBLIC md_flags m md::hdf5 md::zlib
  PRIVATE md::libconfig md::lapacke md::fftw OpenMP::OpenMP_C Threads::Threads)

# Under the sanitizers, these take longer to optimise than the tests spend in them: the code outside
# the step, REBO's kernels, and below the portable copy.
if(MD_SANITIZE)
  list(FILTER sources INCLUDE REGEX
    "/(config|formats|structure|measure|stage|output|checkpoint|sim|jobs)/[^/]*$")
  set_source_files_properties(${sources} backend/cpu/rebo.c backend/cpu/rebo_general.c
    PROPERTIES COMPILE_OPTIONS -O1)
  set_source_files_properties(backend/cpu/rebo.c backend/cpu/rebo_general.c
    PROPERTIES COMPILE_DEFINITIONS MD_COMPILE_QUICKLY)
  # The interlayer force's loops over pairs would take three times as long with these checks.
  set_source_files_properties(backend/cpu/interlayer.c PROPERTIES COMPILE_OPTIONS
    "-O2;-fno-sanitize=undefined;$<$<C_COMPILER_ID:GNU>:-fno-sanitize-address-use-after-scope>")
endif()

# The cpu backend's arithmetic, once for each instruction set and precision. Scalar code gains
# nothing from wider vectors, so it comes from the copy for `scalar`, which rounds alike.
function(md_add_cpu_kernel simd scalar)
  foreach(precision mixed double)
    set(name md_cpu_${simd}_${precision})
    add_library(${name} OBJECT backend/cpu/tile.c backend/cpu/tersoff.c backend/cpu/rebo.c
      backend/cpu/nep.c backend/cpu/interlayer.c
      $<$<STREQUAL:${simd},${scalar}>:backend/cpu/rebo_general.c>)
    target_compile_definitions(${name} PRIVATE MD_CPU_COPY=${simd}_${precision}
      MD_CPU_SCALAR_COPY=${scalar}_${precision} MD_DOUBLE=$<STREQUAL:${precision},double>)
    target_compile_options(${name} PRIVATE ${ARGN})
    target_link_libraries(${name} PRIVATE md_flags OpenMP::OpenMP_C)
    target_sources(md_engine PRIVATE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

md_add_cpu_kernel(portable portable $<$<BOOL:${MD_SANITIZE}>:-O1>)
if(MD_AVX AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE backend/cpu/dispatch.c APPEND PROPERTY COMPILE_DEFINITIONS MD_AVX)
  md_add_cpu_kernel(avx2 avx2 -mavx2 -mfma)
  md_add_cpu_kernel(avx512 avx2 -mavx512f -mavx2 -mfma -mprefer-vector-width=512)
endif()

# The engine with the dynamic kernel. The programs link this, so that each runs by itself.
add_library(md_whole INTERFACE)
target_link_libraries(md_whole INTERFACE md_engine)
if(MD_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS backend/cuda/*.c)
  list(FILTER cuda_sources EXCLUDE REGEX /absent.c$)
  target_sources(md_engine PRIVATE ${cuda_sources})
  target_link_libraries(md_engine PUBLIC md_kernels PRIVATE ${CMAKE_DL_LIBS})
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

add_executable(md-run cli/campaign.c cli/launcher.c cli/main.c cli/print.c cli/progress.c
  cli/stop.c ${CMAKE_CURRENT_BINARY_DIR}/md_examples.c)
target_link_libraries(md-run PRIVATE md_whole)
if(MD_MPI)
  target_sources(md-run PRIVATE cli/ranks_mpi.c)
  target_link_libraries(md-run PRIVATE MPI::MPI_C)
else()
  target_sources(md-run PRIVATE cli/ranks_alone.c)
endif()
