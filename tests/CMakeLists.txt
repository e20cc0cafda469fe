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
    add_executable(${name}-flat)
    target_link_libraries(${name}-flat PRIVATE ${name}-objects md_engine md_kernels md_no_dynamic)
  endif()
endfunction()

# Tests run side by side, so a thread that spins while it waits takes a core from another test.
set(side_by_side OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)

# Runs a command with the words of an engine after it. Without a GPU, a cuda test reports a skip.
# Tests may share the GPU, except for those that measure and fill its memory.
function(md_add_engine_test suite engine)
  separate_arguments(words UNIX_COMMAND ${engine})
  string(REPLACE " " "-" name "${suite} ${engine}")
  add_test(NAME ${name} COMMAND ${ARGN} ${words})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "${side_by_side}")
  if(engine MATCHES "^cuda")
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  endif()
  if(suite STREQUAL device-memory)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

md_add_test_program(test-model unit/model.c)
md_add_test_program(test-thread-tuner unit/thread_tuner.c)
md_add_test_program(test-library unit/library.c)
md_add_test_program(test-host unit/host.c)
md_add_test_program(test-conformance conformance/adaptive.c conformance/airebo.c conformance/brute_force.c
  conformance/coupled.c conformance/dynamics.c conformance/forces.c conformance/gas.c
  conformance/interlayer.c conformance/lists.c conformance/test_case.c conformance/main.c
  conformance/nep.c conformance/published.c)
add_test(NAME model COMMAND test-model)
add_test(NAME host COMMAND test-host)
add_test(NAME thread-tuner COMMAND test-thread-tuner)
add_test(NAME misspelt-backend COMMAND test-conformance refrence sheet_perfect.xyz)
set_tests_properties(misspelt-backend PROPERTIES WILL_FAIL ON)

# It takes mdrun.h from its own folder, and nothing but the library from the build.
add_executable(test-released released/program.c)
target_link_libraries(test-released PRIVATE $<IF:$<TARGET_EXISTS:mdrun>,mdrun,md_whole> md_flags m)
add_test(NAME released COMMAND test-released)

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
    gpu/repeatability.c gpu/untiled.c)
  md_add_test_program(test-device-memory gpu/memory.c)
  foreach(precision mixed double)
    foreach(engine "cuda flat" "cuda flat one-step" "cuda dynamic")
      md_add_engine_test(gpu "${engine} ${precision}" test-gpu)
      md_add_engine_test(device-memory "${engine} ${precision}" test-device-memory)
    endforeach()
  endforeach()
endif()

# The programs, as a user runs them. tests/requirements.txt names what this Python needs.
add_library(faults MODULE cli/faults.c)
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faults PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set(environment MD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${side_by_side}
  $<$<BOOL:${MD_MPI}>:MD_MPIRUN=${MPIEXEC_EXECUTABLE}> $<$<BOOL:${MD_SANITIZE}>:MD_SANITIZED=1>)

# Python takes over a second to start, so the suites of one test share a start for each core.
function(md_add_suites name)
  list(TRANSFORM ARGN REPLACE "(.+)" "test_\\1.py")
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli
    COMMAND ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider -n auto --dist worksteal ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 60) # start first
endfunction()

file(GLOB suites CONFIGURE_DEPENDS cli/test_*.py)
list(TRANSFORM suites REPLACE ".*/test_(.*)[.]py" "\\1")
if(NOT TARGET mdrun)
  list(REMOVE_ITEM suites calculator integrators locales python set)
endif()
if(MD_SANITIZE) # the large studies and the pictures would find nothing new
  list(REMOVE_ITEM suites studies viewing)
endif()

# The suites of the readers are a test of their own, which CI repeats under the sanitizers.
set(readers formats input nep potential_files structure_files untidy_configs untidy_structures)
list(REMOVE_ITEM suites ${readers})
md_add_suites(cli ${suites})
md_add_suites(cli-readers ${readers})
if(MD_SANITIZE)
  return()
endif()

# Above, the suites run on "cpu mixed". On cuda they spend their time starting CUDA, so each has
# several workers. CTest counts those, which keeps the GPU's memory from filling with contexts.
function(md_add_suite_on_engine suite engine)
  set(workers 0)
  if(engine MATCHES "^cuda")
    set(workers 4)
  endif()
  md_add_engine_test(${suite} ${engine} ${CMAKE_CURRENT_SOURCE_DIR}/on_engine.sh
    ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${Python3_EXECUTABLE} ${suite} ${workers})
  if(workers)
    string(REPLACE " " "-" name "${suite} ${engine}")
    set_tests_properties(${name} PROPERTIES PROCESSORS ${workers})
    if(suite STREQUAL resume) # the longest, so it starts first
      set_tests_properties(${name} PROPERTIES COST 60)
    endif()
  endif()
endfunction()

foreach(engine reference "cpu double" "cuda flat mixed" "cuda flat double" "cuda dynamic mixed")
  md_add_suite_on_engine(resume ${engine})
  md_add_suite_on_engine(stops ${engine})
endforeach()
foreach(suite adaptive buckling formats nep temperature)
  md_add_suite_on_engine(${suite} cuda)
endforeach()
foreach(engine "cuda flat mixed" "cuda dynamic double")
  md_add_suite_on_engine(group_forces ${engine})
endforeach()
if(TARGET mdrun)
  md_add_suite_on_engine(python cuda)
  md_add_suite_on_engine(set cuda)
endif()
