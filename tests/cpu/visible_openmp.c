/* The little of GCC's OpenMP library that the core uses, on plain threads. ThreadSanitizer cannot
 * see the real one start and join its teams, and would report each as a race. */
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 8 };

typedef struct member {
    void (*body)(void *);
    void *data;
    int number, team;
    pthread_barrier_t *barrier;
} member;

static _Thread_local member self = {.team = 1};

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_barrier(void);

int omp_get_thread_num(void)
{
    return self.number;
}

int omp_get_num_threads(void)
{
    return self.team;
}

void GOMP_barrier(void)
{
    if (self.barrier)
        pthread_barrier_wait(self.barrier);
}

static void *serve(void *argument)
{
    member outer = self;
    self = *(member *)argument;
    self.body(self.data);
    self = outer;
    return NULL;
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    (void)flags;
    int team = threads == 0 ? 2 : threads < MOST_THREADS ? (int)threads : MOST_THREADS;
    member members[MOST_THREADS];
    pthread_t ids[MOST_THREADS];
    pthread_barrier_t barrier;
    if (pthread_barrier_init(&barrier, NULL, (unsigned)team) != 0)
        abort();
    for (int n = 0; n < team; n++) {
        members[n] = (member){body, data, n, team, &barrier};
        if (n > 0 && pthread_create(&ids[n], NULL, serve, &members[n]) != 0)
            abort();
    }
    serve(&members[0]);
    for (int n = 1; n < team; n++)
        pthread_join(ids[n], NULL);
    pthread_barrier_destroy(&barrier);
}
