// How `cuwidth watch` reaches the library that the driver loads into each CUDA process.
#ifndef CUWIDTH_RECORD_INJECTION_H
#define CUWIDTH_RECORD_INJECTION_H

#define INJECTED_LIBRARY "libcuwidth_watch.so"
// Holds the absolute path of the file of launches.
#define RECORDING_VARIABLE "CUWIDTH_WATCH"

#endif
