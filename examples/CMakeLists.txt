# A project of its own: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(StencilonExamples LANGUAGES C)
include(CheckLanguage)

if(NOT TARGET Stencilon::stencilon)
  find_package(Stencilon REQUIRED)
  foreach(language IN ITEMS CXX Fortran)
    check_language(${language})
    if(CMAKE_${language}_COMPILER)
      enable_language(${language})
    endif()
  endforeach()
endif()
find_package(MPI REQUIRED COMPONENTS C)

add_executable(heat-before heat/before.c)
target_link_libraries(heat-before PRIVATE MPI::MPI_C m)
add_executable(heat-after heat/after.c)
target_link_libraries(heat-after PRIVATE Stencilon::stencilon m)

add_executable(poisson poisson/poisson.c)
target_link_libraries(poisson PRIVATE Stencilon::stencilon)
target_compile_definitions(poisson PRIVATE FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/poisson")

if(TARGET Stencilon::fortran AND CMAKE_Fortran_COMPILER_LOADED)
  find_package(MPI COMPONENTS Fortran)
  if(MPI_Fortran_FOUND)
    add_executable(heat-before-fortran heat/before.f90)
    target_link_libraries(heat-before-fortran PRIVATE MPI::MPI_Fortran)
    add_executable(heat-after-fortran heat/after.f90)
    target_link_libraries(heat-after-fortran PRIVATE Stencilon::fortran MPI::MPI_Fortran)
  endif()
endif()

if(CMAKE_CXX_COMPILER_LOADED)
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::cuda_driver AND TARGET CUDA::nvrtc)
    add_executable(own-device-arrays cuda/own_device_arrays.cpp)
    target_link_libraries(own-device-arrays PRIVATE Stencilon::stencilon CUDA::cuda_driver
                                                    CUDA::nvrtc)
    # The driver is found at run time; the toolkit has only a stub.
    set_target_properties(own-device-arrays PROPERTIES SKIP_BUILD_RPATH ON)
    string(REGEX REPLACE ";.*" "" mpi_library "${MPI_C_LIBRARIES}")
    get_filename_component(mpi_folder "${mpi_library}" DIRECTORY)
    target_link_options(own-device-arrays PRIVATE "LINKER:-rpath,${mpi_folder}"
                        "LINKER:-rpath,$<TARGET_FILE_DIR:Stencilon::stencilon>"
                        "LINKER:-rpath,$<TARGET_FILE_DIR:CUDA::nvrtc>")
  endif()
endif()
