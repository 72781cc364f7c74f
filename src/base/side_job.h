// Work that its owner will need later, and that a thread with nothing else to do may do meanwhile. If none does, the
// owner does it when it needs it. So no thread is started for it, and the result does not depend on the threads.
#ifndef CUWIDTH_BASE_SIDE_JOB_H
#define CUWIDTH_BASE_SIDE_JOB_H

#include <pthread.h>
#include <stdbool.h>

// The jobs on offer. The lock and the condition are those that the idle threads wait on.
typedef struct {
    pthread_mutex_t *lock;
    pthread_cond_t *changed;
    struct SideJob *first;
} SideJobs;

typedef enum { SIDE_JOB_WAITS, SIDE_JOB_RUNS, SIDE_JOB_ENDED } SideJobState;

typedef struct SideJob {
    void (*run)(void *context);
    void *context;
    SideJobs *offered_to;
    SideJobState state;
    struct SideJob *next;
} SideJob;

// The owner calls these three without the lock. `jobs` may be NULL, and then no other thread sees the job.
void side_job_offer(SideJobs *jobs, SideJob *job, void (*run)(void *context), void *context);
// Returns once the job has run.
void side_job_finish(SideJob *job);
// Returns once the job has run, or is sure not to. It may be a zeroed one.
void side_job_withdraw(SideJob *job);

// For an idle thread that holds the lock. Runs the oldest job without the lock, or returns false if there is none.
bool side_jobs_run_one(SideJobs *jobs);

#endif
