cmake_minimum_required(VERSION 3.18)
project(cuwidth VERSION 0.1.0 LANGUAGES C DESCRIPTION "Finds 32/64-bit width faults in CUDA and Triton kernels")

option(BUILD_TESTING "Build the tests, which need cmocka, MPFR and Python" ON)
option(CUWIDTH_WERROR "Stop at a warning; packages turn this off, for the sake of newer compilers" ON)
option(CUWIDTH_VALIDATE "Validate the IR after each pass, as the tests do" OFF)
option(CUWIDTH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CUWIDTH_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(CUWIDTH_FUZZ "Build the libFuzzer targets, with those sanitizers; needs clang" OFF)

# Finds the files that the patterns name. One that names none, as after a rename, is an error.
function(find_sources result)
  set(all)
  foreach(pattern ${ARGN})
    file(GLOB found CONFIGURE_DEPENDS ${pattern})
    if(NOT found)
      message(FATAL_ERROR "CMakeLists.txt names ${pattern}, and there is no such file.")
    endif()
    list(APPEND all ${found})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# Adds compiler options to the files that a list of patterns names.
function(add_source_options patterns)
  find_sources(sources ${patterns})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${ARGN})
endfunction()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${CUWIDTH_WERROR}>:-Werror> -ffp-contract=off -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE CUWIDTH_VERSION="${PROJECT_VERSION}")
if(CUWIDTH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1 -gline-tables-only)
endif()
if(CUWIDTH_SANITIZE OR CUWIDTH_FUZZ)
  add_source_options(src/base/arena.c -DARENA_KEEPS_PIECES_APART)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(CUWIDTH_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread $<$<C_COMPILER_ID:GNU>:-Wno-tsan>) # which is about a kernel's own fences
  add_link_options(-fsanitize=thread)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES IMPORTED_TARGET jansson libdw libelf libzstd liblz4 libzip libxxhash z3)
find_path(UTHASH_HEADERS uthash.h)
if(NOT LIBRARIES_FOUND OR NOT UTHASH_HEADERS)
  file(STRINGS tools/setup packages REGEX "^ +lib.*-dev")
  message(FATAL_ERROR "A library is missing. On Debian or Ubuntu, `tools/setup build` installs them all:\n${packages}")
endif()

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER CORE_SOURCES EXCLUDE REGEX "/src/(cli|cudart|lib|watch)/[^/]*$")

# The lists of passes are a target of their own, so that switching the validator compiles only them again.
find_sources(PASS_LISTS src/check/passes.c src/opt/tune/passes.c)
list(REMOVE_ITEM CORE_SOURCES ${PASS_LISTS})
add_library(pass_lists OBJECT ${PASS_LISTS})
target_include_directories(pass_lists PRIVATE src)
target_link_libraries(pass_lists PRIVATE PkgConfig::LIBRARIES)
target_compile_definitions(pass_lists PRIVATE $<$<BOOL:${CUWIDTH_VALIDATE}>:CUWIDTH_VALIDATE>)

add_library(cuwidth_core STATIC ${CORE_SOURCES} $<TARGET_OBJECTS:pass_lists>)
target_include_directories(cuwidth_core PUBLIC src include PRIVATE ${PROJECT_BINARY_DIR}/embedded)
target_link_libraries(cuwidth_core PUBLIC PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} stdc++ m)

# The emulator's steps are compiled once for each kind of vector, and one kind is chosen at run time.
set(VECTOR_OPTIONS -O3 -fno-math-errno -fno-trapping-math -g1)
if(CUWIDTH_FUZZ)
  set(VECTOR_OPTIONS -O0 -g0 -fno-sanitize=all) # no target runs them, and they take minutes to instrument
elseif(CUWIDTH_SANITIZE OR CUWIDTH_SANITIZE_THREADS)
  set(VECTOR_OPTIONS -O1 -g1)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(AVX2_OPTIONS -mavx2 -mfma -mbmi -mbmi2)
  set(AVX512_OPTIONS ${AVX2_OPTIONS} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()
add_source_options(src/emu/warp/vector_portable.c ${VECTOR_OPTIONS})
add_source_options(src/emu/warp/vector_avx2.c ${VECTOR_OPTIONS} ${AVX2_OPTIONS})
add_source_options(src/emu/warp/vector_avx512.c ${VECTOR_OPTIONS} ${AVX512_OPTIONS})

# These copy 128-bit integers that they have just computed, and use no floats. A copy through a vector register would
# wait for both halves to reach memory.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(WIDE_SOURCES src/emu/*.c src/emu/thread/*.c src/check/search/trial*.c
       src/check/replay/replay_memory.c
       src/check/replay/replay_run.c src/domain/polynomial.c src/check/prove/prover.c src/check/prove/context.c src/ir/code/exact.c)
  add_source_options("${WIDE_SOURCES}" -mgeneral-regs-only)
endif()

# The HTML report's style and script, and what Python is asked, as the bytes of C strings.
file(GLOB_RECURSE EMBEDDED_FILES CONFIGURE_DEPENDS src/*.css src/*.js src/*.py)
foreach(path ${EMBEDDED_FILES})
  get_filename_component(name ${path} NAME)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}0\n")
endforeach()

file(GLOB PROGRAM_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
add_executable(cuwidth ${PROGRAM_SOURCES})
target_link_libraries(cuwidth PRIVATE cuwidth_core)

find_sources(LIBRARY_SOURCES src/lib/*.c)
add_library(libcuwidth SHARED ${LIBRARY_SOURCES})
target_link_libraries(libcuwidth PRIVATE cuwidth_core)
target_include_directories(libcuwidth INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(libcuwidth PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/lib/exports.map)
# Within the library, calls to each function that wrappers.c names go to its wrapper.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/lib/wrappers.c)
file(STRINGS src/lib/wrappers.c wrapped REGEX "^WRAP[A-Z_]*\\(")
string(REGEX MATCHALL "WRAP[A-Z_]*\\([A-Za-z0-9_]+" wrapped "${wrapped}")
list(TRANSFORM wrapped REPLACE ".*\\(" "LINKER:--wrap=")
target_link_options(libcuwidth PRIVATE ${wrapped})
set_target_properties(libcuwidth PROPERTIES PREFIX "" VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The nvcc on PATH may be a script that runs the toolkit's, so it is asked for its folder.
find_program(NVCC nvcc PATHS $ENV{CUDA_HOME}/bin $ENV{CUDA_PATH}/bin ${PROJECT_BINARY_DIR}/cuda/bin)
execute_process(COMMAND ${NVCC} --dryrun -E -x cu /dev/null OUTPUT_QUIET ERROR_VARIABLE nvcc_plan)
if(nvcc_plan MATCHES "_HERE_=([^\n]+)")
  set(NVCC_FOLDER ${CMAKE_MATCH_1})
endif()

add_subdirectory(src/cudart)
add_subdirectory(src/watch)
add_dependencies(cuwidth cudart cuwidth_watch)

# The program runs scripts through the Python package, which it looks for beside itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/cuwidth ${PROJECT_BINARY_DIR}/python/cuwidth SYMBOLIC)

add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BUILD_TESTING OR CUWIDTH_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
