add_library(md_kernel_flags INTERFACE)
target_include_directories(md_kernel_flags INTERFACE .)
target_compile_options(md_kernel_flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:
  -fmad=false -lineinfo $<$<BOOL:${MD_WERROR}>:--Werror=all-warnings>>)
target_link_libraries(md_kernel_flags INTERFACE md_flags CUDA::cudart_static)

# A static library of the sources compiled once for each precision.
function(md_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg RELOCATABLE "" "")
  add_library(${name} STATIC)
  foreach(double 0 1)
    add_library(${name}_${double} OBJECT ${arg_UNPARSED_ARGUMENTS})
    target_compile_definitions(${name}_${double} PRIVATE MD_DOUBLE=${double})
    target_link_libraries(${name}_${double} PRIVATE md_kernel_flags)
    set_target_properties(${name}_${double} PROPERTIES CUDA_SEPARABLE_COMPILATION ${arg_RELOCATABLE})
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:${name}_${double}>)
  endforeach()
  target_link_libraries(${name} PUBLIC md_kernel_flags)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CUDA
    CUDA_SEPARABLE_COMPILATION ${arg_RELOCATABLE} CUDA_RESOLVE_DEVICE_SYMBOLS ${arg_RELOCATABLE})
endfunction()

md_add_kernels(md_kernels arrange.cu build_tiles.cu flat.cu flat_coupled.cu launchers.cu
  pair_list.cu  persistent.cu persistent_coupled.cu transfer.cu)
target_sources(md_kernels PRIVATE sort.cu)

md_add_kernels(md_dynamic RELOCATABLE dynamic.cu)
find_library(MD_CUDADEVRT cudadevrt HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
target_link_libraries(md_dynamic PUBLIC ${MD_CUDADEVRT})

md_add_kernels(md_no_dynamic no_dynamic.cu)
