/* A caller that rounds upwards and traps on NaN gets the usual bits, and keeps its mode. */
#include "sim/harness.h"

#include <fenv.h>
#include <string.h>

static const char program[] = "dims 2\n"
                              "field u\n"
                              "input c\n"
                              "param off = 0, third = nx/3, gain = 1\n"
                              "init u = i > 0 ? log(i)/7 : 0.3 + (0 ? 0/0 : 0)\n"
                              "sum total = u\n"
                              "u' = u/total + (off > 0 ? 0/off : third)*gain*u[1,0] + c\n";

enum { NX = 9, NY = 8, STEPS = 4 };

typedef struct outcome {
    double u[NX * NY], trace[STEPS], total, gain;
    float narrow[NX * NY];
} outcome;

static bool rounds_upwards(void)
{
    const volatile double one = 1, tiny = 1e-30, sum = one + tiny;
    return sum > one;
}

static int check_mode(stn_sim *sim, void *upwards)
{
    (void)sim;
    CHECK(rounds_upwards() == *(bool *)upwards);
    return 0;
}

static void simulate(const char *precision, bool upwards, outcome *got)
{
    static const int64_t origin[3] = {0}, grid[3] = {NX, NY, 1};
    static const double signal[] = {0.1, 0.7, 0.3}, c[NX * NY] = {0.1, 0.7, 1e-42, 0.3};
    const char *text;
    stn_sim *sim = describe(MPI_COMM_WORLD, program, "backend cpu grid 9x8 threads 2");
    set_options(sim, precision);
    set_options(sim, "param gain=0.3 steps 4 output o.h5 csv o.csv snapshot o.vtkhdf");
    CHECK_OK(sim, stn_sim_add_source(sim, "u", (double[3]){3.3, 3.6}, signal, 3));
    CHECK_OK(sim, stn_sim_add_receiver(sim, "u", (double[3]){4.1, 3.9}));
    CHECK_OK(sim, stn_sim_add_callback(sim, 2, check_mode, &upwards));
    CHECK_OK(sim, stn_sim_get_plan(sim, "4", "h100", &text));
    CHECK_OK(sim, stn_sim_start(sim));
    CHECK_OK(sim, stn_sim_get_report(sim, &text));
    CHECK_OK(sim, stn_sim_write_array(sim, "c", origin, grid, STN_TYPE_DOUBLE, c));
    CHECK_OK(sim, stn_sim_run(sim));
    CHECK_OK(sim, stn_sim_get_summary(sim, &text));
    CHECK_OK(sim, stn_sim_read_array(sim, "u", origin, grid, STN_TYPE_DOUBLE, got->u));
    CHECK_OK(sim,
             stn_sim_read_dataset(sim, "o.h5", "u", origin, grid, STN_TYPE_FLOAT, got->narrow));
    CHECK_OK(sim, stn_sim_read_trace(sim, 0, 0, STEPS, got->trace));
    got->total = value_of(sim, "total");
    got->gain = value_of(sim, "gain");
    stn_sim_destroy(sim);
    CHECK(rounds_upwards() == upwards);
}

int main(void)
{
    static const char *const precisions[] = {"precision f64", "precision f32"};
    outcome unusual[2], plain;
    harness_begin(false);
    REQUIRE(fesetround(FE_UPWARD) == 0);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); /* not every processor can */
    for (int n = 0; n < 2; n++)
        simulate(precisions[n], true, &unusual[n]);
    int upwards = 0;
    /* The library has created these threads, but they are the caller's too. */
#pragma omp parallel num_threads(2) reduction(+ : upwards)
    upwards += rounds_upwards();
    CHECK_INT(upwards, 2);

    fesetenv(FE_DFL_ENV);
    for (int n = 0; n < 2; n++) {
        simulate(precisions[n], false, &plain);
        CHECK(plain.gain == 0.3 && plain.trace[STEPS - 1] != 0);
        CHECK(memcmp((const char *)&plain, (const char *)&unusual[n], sizeof plain) == 0);
    }
    return harness_end();
}
