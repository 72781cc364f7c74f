#include "base/side_job.h"

// The link that points to the job, or for NULL the last one.
static SideJob **link_to(SideJobs *jobs, const SideJob *job)
{
    SideJob **link = &jobs->first;
    while (*link != job) link = &(*link)->next;
    return link;
}

void side_job_offer(SideJobs *jobs, SideJob *job, void (*run)(void *context), void *context)
{
    *job = (SideJob){run, context, .offered_to = jobs};
    if (!jobs) return;
    pthread_mutex_lock(jobs->lock);
    *link_to(jobs, NULL) = job;
    pthread_cond_broadcast(jobs->changed);
    pthread_mutex_unlock(jobs->lock);
}

// Returns whether the job has yet to run.
static bool take_back(SideJob *job)
{
    SideJobs *jobs = job->offered_to;
    if (jobs) {
        pthread_mutex_lock(jobs->lock);
        if (job->state == SIDE_JOB_WAITS) *link_to(jobs, job) = job->next;
        while (job->state == SIDE_JOB_RUNS) pthread_cond_wait(jobs->changed, jobs->lock);
        pthread_mutex_unlock(jobs->lock);
    }
    bool waits = job->state == SIDE_JOB_WAITS;
    job->state = SIDE_JOB_ENDED;
    return waits;
}

void side_job_finish(SideJob *job)
{
    if (take_back(job)) job->run(job->context);
}

void side_job_withdraw(SideJob *job)
{
    take_back(job);
}

bool side_jobs_run_one(SideJobs *jobs)
{
    SideJob *job = jobs->first;
    if (!job) return false;
    jobs->first = job->next;
    job->state = SIDE_JOB_RUNS;
    pthread_mutex_unlock(jobs->lock);
    job->run(job->context);
    pthread_mutex_lock(jobs->lock);
    job->state = SIDE_JOB_ENDED;
    pthread_cond_broadcast(jobs->changed);
    return true;
}
