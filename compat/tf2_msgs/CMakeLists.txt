cmake_minimum_required(VERSION 3.21)
project(tf2_msgs C CXX)
include(../../cmake/interfaces.cmake)
ament_package()
