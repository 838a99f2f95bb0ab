cmake_minimum_required(VERSION 3.24)
project(user LANGUAGES CXX CUDA)
find_package(adgen REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE "the headers")
target_compile_definitions(settings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:GAIN=(1 + 2)>")

add_library(kernels STATIC within.cu beside.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 80-virtual)
target_link_libraries(kernels PRIVATE settings)
adgen_add_gradients(kernels SOURCES within.cu RULES rules.json)
adgen_add_gradients(kernels SOURCES beside.cu STANDALONE OPTIONS --reverse "twice in(x) out(y)")

add_executable(caller caller.cpp)
target_link_libraries(caller PRIVATE kernels)
