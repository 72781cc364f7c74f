pkg_check_modules(TEST_LIBRARIES REQUIRED IMPORTED_TARGET cmocka mpfr)
# The distribution's Python comes first, because it sees the packages that tools/setup installs.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
if(NOT NVCC_FOLDER)
  message(FATAL_ERROR "The tests need nvcc. `tools/setup test` installs it.")
endif()

# The labelled cases as PTX. A test that names CUWIDTH_CASE_PTX has them compiled before it runs.
set(CASE_PTX ${CMAKE_CURRENT_BINARY_DIR}/case_ptx)
file(MAKE_DIRECTORY ${CASE_PTX})
file(GLOB CASES CONFIGURE_DEPENDS cases/*/*.cu)
foreach(source ${CASES})
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${CASE_PTX}/${name}.ptx
    COMMAND ${NVCC_FOLDER}/nvcc -ptx -lineinfo -arch=sm_90 ${source} -o ${CASE_PTX}/${name}.ptx
    DEPENDS ${source}
    VERBATIM)
  list(APPEND CASE_PTX_FILES ${CASE_PTX}/${name}.ptx)
endforeach()
add_custom_target(case_ptx DEPENDS ${CASE_PTX_FILES})
add_test(NAME case_ptx COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target case_ptx --parallel 2)
set_tests_properties(case_ptx PROPERTIES FIXTURES_SETUP case_ptx PROCESSORS 2)

# The program again, with an unsound range rule that the soundness test must catch.
add_executable(cuwidth_unsound ${PROGRAM_SOURCES} soundness/planted_rule.c)
target_link_libraries(cuwidth_unsound PRIVATE cuwidth_core)
target_link_options(cuwidth_unsound PRIVATE LINKER:--wrap=polynomial_range)

# Shows what a witness does to memory, for the test of widening.
add_executable(trace_witness trace_witness.c)
target_link_libraries(trace_witness PRIVATE cuwidth_core)
target_link_options(trace_witness PRIVATE LINKER:--wrap=session_launch)

# Where `tools/setup python` puts it. The sanitizers' build folder uses that of the folder above it.
set(CUWIDTH_PYTHON ${PROJECT_BINARY_DIR}/torch/bin/python CACHE FILEPATH "A Python with torch, Triton and pytest")

set(TEST_ENVIRONMENT
    CUWIDTH=${PROJECT_BINARY_DIR}/cuwidth
    CUWIDTH_PYTHON=${CUWIDTH_PYTHON}
    CUWIDTH_UNSOUND=${CMAKE_CURRENT_BINARY_DIR}/cuwidth_unsound
    CUWIDTH_CASE_PTX=${CASE_PTX}
    PATH=${NVCC_FOLDER}:$ENV{PATH}:${PROJECT_BINARY_DIR}/cuda-tools/bin:${PROJECT_BINARY_DIR}/../cuda-tools/bin
    XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
    PYTHONDONTWRITEBYTECODE=1)
if(CUWIDTH_SANITIZE) # whose usual status, 1, would pass for that of a check with findings
  list(APPEND TEST_ENVIRONMENT ASAN_OPTIONS=exitcode=86 UBSAN_OPTIONS=exitcode=86)
endif()

# Adds a test that runs the rest of the arguments from the project's root.
function(add_test_of source)
  get_filename_component(name ${source} NAME_WE)
  if(source MATCHES "\\.c$")
    set(name unit/${name})
  endif()
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${TEST_ENVIRONMENT}")
  file(STRINGS ${source} needs_case_ptx REGEX CUWIDTH_CASE_PTX)
  if(needs_case_ptx)
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED case_ptx)
  endif()
endfunction()

# Each unit/NAME_test.c is one cmocka program. Those of the C API link the shared library, as its users do.
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  if(name MATCHES "^library")
    target_link_libraries(${name} PRIVATE libcuwidth PkgConfig::LIBRARIES PkgConfig::TEST_LIBRARIES ${CMAKE_DL_LIBS})
  else()
    target_link_libraries(${name} PRIVATE cuwidth_core PkgConfig::TEST_LIBRARIES)
  endif()
  add_test_of(${source} ${name})
endforeach()

# Each NAME_test.py is one unittest module, which finds the program in CUWIDTH.
file(GLOB PROGRAM_TESTS CONFIGURE_DEPENDS *_test.py)
foreach(source ${PROGRAM_TESTS})
  get_filename_component(module ${source} NAME_WE)
  add_test_of(${source} ${PYTHON} tests/run_module.py ${module})
endforeach()

# Python can load the sanitized library only after the sanitizer's runtime, which must in turn see C++'s for Z3's
# exceptions. Python itself frees little when it exits.
if(CUWIDTH_SANITIZE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE ASAN_RUNTIME
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST python_test APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${ASAN_RUNTIME}:libstdc++.so.6
               ASAN_OPTIONS=exitcode=86:detect_leaks=0)
endif()

find_path(NVRTC_HEADERS nvrtc.h HINTS ${NVCC_FOLDER}/../include)
find_library(NVRTC_LIBRARY nvrtc HINTS ${NVCC_FOLDER}/../lib64)
if(NVRTC_HEADERS AND NVRTC_LIBRARY)
  add_executable(check_nvrtc ../examples/nvrtc/check_nvrtc.c)
  target_include_directories(check_nvrtc SYSTEM PRIVATE ${NVRTC_HEADERS})
  target_link_libraries(check_nvrtc PRIVATE libcuwidth ${NVRTC_LIBRARY})
  # NVRTC loads a second library by name, which a RUNPATH would not help it to find.
  target_link_options(check_nvrtc PRIVATE LINKER:--disable-new-dtags)
endif()

# For the emulator's benchmark.
add_executable(count_instructions ../bench/count_instructions.c)
target_link_libraries(count_instructions PRIVATE cuwidth_core)

# Records tests/data/recorded.txt anew, on a machine with a GPU.
add_executable(record_gpu record_gpu.c)
target_link_libraries(record_gpu PRIVATE cuwidth_core)

# Stands in for the GPU's driver.
add_library(mock_driver SHARED mock_driver.c)
target_include_directories(mock_driver SYSTEM PRIVATE ${CUDA_HEADERS})
target_compile_options(mock_driver PRIVATE -Wno-unused-parameter)
target_link_libraries(mock_driver PRIVATE cuwidth_core)
target_link_options(mock_driver PRIVATE LINKER:--as-needed,--gc-sections,--exclude-libs=ALL)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY mock_driver)
target_link_libraries(confirm_test PRIVATE -Wl,--no-as-needed mock_driver)

# For the tests of `tune`.
add_executable(launch_both tuning/launch_both.c)
target_link_libraries(launch_both PRIVATE cuwidth_core)

# Runs a kernel on both emulators.
add_executable(run_both emulators/run_both.c)
target_link_libraries(run_both PRIVATE cuwidth_core)

# For the tests of `watch`: a program, which finds its driver through LD_LIBRARY_PATH, and a driver and a CUPTI for it.
add_library(watch_driver SHARED watch/mock_driver.c)
add_library(watch_cupti SHARED watch/mock_cupti.c)
add_executable(watch_program watch/program.c)
target_include_directories(watch_driver SYSTEM PUBLIC ${CUDA_HEADERS})
target_compile_options(watch_driver PUBLIC -Wno-unused-parameter -g)
target_link_libraries(watch_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(watch_cupti PRIVATE watch_driver)
target_link_libraries(watch_program PRIVATE watch_driver Threads::Threads)
set_target_properties(watch_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY watch/driver)
set_target_properties(watch_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY watch/toolkit/lib64)
set_target_properties(watch_program PROPERTIES SKIP_BUILD_RPATH ON)

# Evaluates what host code was read to do, for the comparison with a mock runtime.
add_executable(predict_calls host/predict_calls.c)
target_link_libraries(predict_calls PRIVATE cuwidth_core)
