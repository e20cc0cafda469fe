# Turns MD_CUDA on where a toolkit is found that has 16-byte atomic loads and stores.
set(md_oldest_cuda 12.3)

if(NOT DEFINED MD_CUDA)
  find_package(CUDAToolkit ${md_oldest_cuda} QUIET)
  if(NOT CUDAToolkit_FOUND)
    message(STATUS "No CUDA toolkit of version ${md_oldest_cuda} or later: building for the CPU alone")
  endif()
  option(MD_CUDA "Build the cuda backend" ${CUDAToolkit_FOUND})
endif()

if(MD_CUDA)
  find_package(CUDAToolkit ${md_oldest_cuda} REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Later cards compile the PTX of the last.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  enable_language(CUDA)
endif()
