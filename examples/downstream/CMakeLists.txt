# A project of its own that uses Fedling: an installed one or, given -DFEDLING_GIT=URL, its source.
cmake_minimum_required(VERSION 3.22)
project(downstream LANGUAGES CXX)

if(FEDLING_GIT)
  include(FetchContent)
  FetchContent_Declare(fedling GIT_REPOSITORY ${FEDLING_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(fedling)
else()
  find_package(fedling 0.1 REQUIRED)
endif()

add_executable(circle circle.cpp)
target_link_libraries(circle PRIVATE fedling::fedling fedling::tcp)
