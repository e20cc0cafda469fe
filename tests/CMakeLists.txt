add_subdirectory(fuzz)

find_library(MD_CMOCKA cmocka)
if(NOT MD_CMOCKA)
  message(WARNING "cmocka was not found, so there are no tests: 'tools/quickstart test' installs it")
  return()
endif()

add_library(md_test_support STATIC support/check.c support/fixture.c support/systems.c)
target_include_directories(md_test_support PUBLIC .)
target_compile_definitions(md_test_support PUBLIC MD_DATA="${PROJECT_SOURCE_DIR}/data")
target_link_libraries(md_test_support PUBLIC md_engine ${MD_CMOCKA})

# With CUDA, a second copy NAME-flat holds no device launch, for the sanitizers that refuse them.
function(md_add_test_program name)
  add_library(${name}-objects OBJECT ${ARGN})
  target_link_libraries(${name}-objects PUBLIC md_test_support)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}-objects md_whole)
  if(MD_CUDA AND name MATCHES "conformance|gpu")
    add_executable(${name}-flat $<TARGET_OBJECTS:md_no_dynamic_0> $<TARGET_OBJECTS:md_no_dynamic_1>)
    target_link_libraries(${name}-flat PRIVATE ${name}-objects md_kernels)
  endif()
endfunction()

# Runs a command with the words of an engine after it. Without a GPU, a cuda test reports a skip.
function(md_add_engine_test suite engine)
  separate_arguments(words UNIX_COMMAND ${engine})
  string(REPLACE " " "-" name "${suite} ${engine}")
  add_test(NAME ${name} COMMAND ${ARGN} ${words})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(engine MATCHES "^cuda")
    set_tests_properties(${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  endif()
endfunction()

md_add_test_program(test-model unit/model.c)
md_add_test_program(test-thread-tuner unit/thread_tuner.c)
md_add_test_program(test-library unit/library.c)
md_add_test_program(test-host unit/host.c)
md_add_test_program(test-conformance conformance/brute_force.c conformance/coupled.c
  conformance/dynamics.c conformance/forces.c conformance/gas.c conformance/lists.c
  conformance/test_case.c conformance/main.c conformance/published.c)
add_test(NAME model COMMAND test-model)
add_test(NAME host COMMAND test-host)
add_test(NAME thread-tuner COMMAND test-thread-tuner)
add_test(NAME misspelt-backend COMMAND test-conformance refrence sheet_perfect.xyz)
set_tests_properties(misspelt-backend PROPERTIES WILL_FAIL ON)

# It takes mdrun.h from its own folder, and nothing but libmdrun from the build.
if(TARGET mdrun)
  add_executable(test-released released/program.c)
  target_link_libraries(test-released PRIVATE mdrun md_flags m)
  add_test(NAME released COMMAND test-released)
endif()

set(regression ${CMAKE_CURRENT_SOURCE_DIR}/regression.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
md_add_engine_test(conformance reference test-conformance)
md_add_engine_test(regression reference ${regression})
foreach(engine reference cpu "cuda flat" "cuda dynamic")
  md_add_engine_test(library ${engine} test-library)
endforeach()
foreach(precision mixed double)
  foreach(engine "cpu avx512" "cpu avx2" "cpu portable" "cuda flat" "cuda flat one-step" "cuda dynamic")
    md_add_engine_test(conformance "${engine} ${precision}" test-conformance)
  endforeach()
  foreach(engine cpu "cuda flat" "cuda dynamic")
    md_add_engine_test(regression "${engine} ${precision}" ${regression})
  endforeach()
endforeach()

md_add_engine_test(child-launch "cuda dynamic"
  ${CMAKE_CURRENT_SOURCE_DIR}/child_launch.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

if(MD_CUDA)
  md_add_test_program(test-devices unit/devices.c)
  set(wrapped dlopen dlsym cudaDeviceGetAttribute cudaDriverGetVersion cudaGetDeviceCount
    cudaGetDeviceProperties cudaGetDeviceProperties_v2 cudaSetDevice cudaStreamCreateWithFlags
    md_gpu_architectures md_gpu_probe)
  list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
  target_link_options(test-devices PRIVATE ${wrapped})
  add_test(NAME devices COMMAND test-devices)

  md_add_test_program(test-gpu gpu/coupled.c gpu/failures.c gpu/host_program.c gpu/main.c
    gpu/memory.c gpu/repeatability.c)
  foreach(precision mixed double)
    foreach(engine "cuda flat" "cuda flat one-step" "cuda dynamic")
      md_add_engine_test(gpu "${engine} ${precision}" test-gpu)
    endforeach()
  endforeach()
endif()

# The programs, as a user runs them. tests/requirements.txt names what this Python needs.
add_library(faults MODULE cli/faults.c)
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faults PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set(pytest ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider)
set(environment MD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  $<$<BOOL:${MD_SANITIZE}>:MD_SANITIZED=1> $<$<BOOL:${MD_MPI}>:MD_MPIRUN=${MPIEXEC_EXECUTABLE}>)
file(GLOB suites CONFIGURE_DEPENDS cli/test_*.py)
foreach(suite ${suites})
  string(REGEX REPLACE ".*/test_(.*)[.]py" "cli-\\1" name ${suite})
  add_test(NAME ${name} COMMAND ${pytest} ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(cli-ensembles cli-faults cli-heat cli-studies PROPERTIES COST 60) # start first

# Above, these suites run on "cpu mixed".
set(on_engine ${CMAKE_CURRENT_SOURCE_DIR}/on_engine.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  ${Python3_EXECUTABLE})
if(NOT MD_SANITIZE)
  foreach(engine reference "cpu double" "cuda flat mixed" "cuda flat double" "cuda dynamic mixed")
    md_add_engine_test(resume ${engine} ${on_engine} resume)
    md_add_engine_test(stops ${engine} ${on_engine} stops)
  endforeach()
  foreach(suite buckling formats temperature)
    md_add_engine_test(${suite} cuda ${on_engine} ${suite})
  endforeach()
endif()
if(TARGET mdrun AND NOT MD_SANITIZE)
  md_add_engine_test(python cuda ${on_engine} python)
  md_add_engine_test(set cuda ${on_engine} set)
else()
  set_tests_properties(cli-calculator cli-integrators cli-locales cli-python cli-set
    PROPERTIES DISABLED ON)
endif()
