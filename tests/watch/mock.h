// How the mock driver tells the mock CUPTI of a call.
#ifndef CUWIDTH_TESTS_WATCH_MOCK_H
#define CUWIDTH_TESTS_WATCH_MOCK_H

// `result` is NULL as the call begins.
extern void (*mock_report)(const char *function, const void *parameters, const int *result);

#endif
