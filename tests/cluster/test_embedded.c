/* Placement and planning inside a caller's program, on one rank that is bound to one core. */
#include "cluster/place.h"
#include "stencilon.h"

#include "support/check.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The processors that the kernel lets a process run on; 0 is this thread. */
static int cpus_of(pid_t process)
{
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(process, sizeof cpus, &cpus) == 0);
    return CPU_COUNT(&cpus);
}

static int cpus_of_team(void)
{
    cpu_set_t all;
    CPU_ZERO(&all);
#pragma omp parallel num_threads(2)
#pragma omp critical
    {
        cpu_set_t own;
        if (sched_getaffinity(0, sizeof own, &own) == 0)
            CPU_OR(&all, &all, &own);
    }
    return CPU_COUNT(&all);
}

static stn_place place_with(stn_comm *comm, int threads, const char *bind)
{
    stn_place place;
    const stn_place_request request = {.backend = "cpu", .threads = threads, .bind = bind};
    REQUIRE(stn_place_rank(comm, &request, &place, &(stn_error){0}) == STN_OK);
    return place;
}

static int cpus_while_entered(const stn_place *place)
{
    stn_device *device = place->device;
    for (int depth = 0; depth < 2; depth++)
        REQUIRE(device->ops->enter(device, &(stn_error){0}) == STN_OK);
    device->ops->leave(device);
    const int cpus = cpus_of_team();
    device->ops->leave(device);
    return cpus;
}

static void test_binding(stn_comm *comm)
{
    /* What Open MPI does to a lone rank, whichever MPI this is. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    setenv("OMPI_COMM_WORLD_SIZE", "1", 1);
    const bool has_room = cpus_of(getppid()) > 1;

    stn_place first = place_with(comm, 2, NULL), unbound = place_with(comm, 2, "off");
    CHECK_INT(cpus_while_entered(&unbound), 1);
    CHECK_INT(cpus_while_entered(&first) > 1, has_room);
    CHECK_INT(cpus_of(0), 1);
    stn_place modest = place_with(comm, 0, NULL), second = place_with(comm, 2, NULL);
    CHECK_INT(modest.target.cpu.threads, 1);
    stn_place_free(&first);
    CHECK_INT(cpus_while_entered(&second) > 1, has_room);
    stn_place_free(&modest);
    stn_place_free(&second);
    stn_place_free(&unbound);
    CHECK_INT(cpus_of_team(), 1);

    /* Another launcher's binding is kept. */
    unsetenv("OMPI_COMM_WORLD_SIZE");
    stn_place confined = place_with(comm, 2, NULL);
    CHECK_INT(cpus_while_entered(&confined), 1);
    stn_place_free(&confined);
}

static void test_planning_alone(void)
{
    stn_sim *sim;
    const char *json = NULL;
    REQUIRE(stn_sim_create(MPI_COMM_WORLD, &sim) == STN_OK);
    CHECK_INT(stn_sim_get_plan(sim, NULL, NULL, &json), STN_ERR_INPUT);
    CHECK_CONTAINS(stn_sim_message(sim), "no program");
    CHECK_INT(stn_sim_set_program(sim, "field u\nu' = u + 0.1*laplace(u, 2)\n", "heat"), STN_OK);
    CHECK_INT(stn_sim_set_option(sim, "grid", "32x32x32"), STN_OK);
    CHECK_INT(stn_sim_get_plan(sim, "8", "h1000", &json), STN_ERR_INPUT);
    CHECK_INT(stn_sim_get_plan(sim, "8", "a100", NULL), STN_ERR_INPUT);

    REQUIRE(stn_sim_get_plan(sim, "8", "a100", &json) == STN_OK);
    CHECK_CONTAINS(json, "{\"rank\": 7, \"offset\": [16, 16, 16], \"extents\": [16, 16, 16], "
                         "\"device\": \"a100\"");
    REQUIRE(stn_sim_get_plan(sim, NULL, NULL, &json) == STN_OK);
    CHECK_CONTAINS(json, "\"extents\": [32, 32, 32], \"device\": \"cpu\"");
    CHECK(!strstr(json, "\"rank\": 1"));
    /* A refused plan leaves the simulation as it was. */
    CHECK_INT(stn_sim_set_option(sim, "backend", "cpu"), STN_OK);
    CHECK_INT(stn_sim_start(sim), STN_OK);
    /* One that runs on the CPU may ask about a GPU. */
    REQUIRE(stn_sim_get_plan(sim, "1", "h100", &json) == STN_OK);
    CHECK_CONTAINS(json, "\"extents\": [32, 32, 32], \"device\": \"h100\"");
    stn_sim_destroy(sim);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    stn_comm *comm;
    REQUIRE(stn_mpi_open(MPI_COMM_WORLD, &comm, &(stn_error){0}) == STN_OK);
    test_binding(comm);
    test_planning_alone();
    stn_mpi_close(comm);
    MPI_Finalize();
    return check_summary();
}
