/* Callbacks, requests, values and the caller's state in checkpoints. */
#include "sim/harness.h"

#include <unistd.h>

static const char program[] = "dims 1\nfield u\nparam rate = 1\nparam twice = 2 * rate\n"
                              "scalar t = 0\nu' = u + twice\nt' = t + 1\nmax top = u\n";

typedef struct journal {
    int64_t calls, steps[16];
} journal;

static int note_step(stn_sim *sim, void *context)
{
    journal *seen = context;
    const int64_t step = info(sim, "step");
    seen->steps[seen->calls++ % 16] = step;
    CHECK(value_of(sim, "top") == 2 * (double)step);
    CHECK_REFUSED(sim, stn_sim_step(sim, 1), "from a callback");
    return step == 12 && world_rank == world_size - 1;
}

static void check_callbacks_and_state(void)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        journal seen = {0};
        stn_sim *sim =
            describe(MPI_COMM_WORLD, program,
                     "backend cpu grid 9 steps 18 checkpoint c.h5 restart c.h5 output o.h5");
        CHECK_OK(sim, stn_sim_add_callback(sim, 4, note_step, &seen));
        CHECK_OK(sim, stn_sim_add_state(sim, "journal", &seen, sizeof seen));
        CHECK_OK(sim, stn_sim_run(sim));
        CHECK_INT(info(sim, "restored"), attempt);
        CHECK_INT(info(sim, "interrupted"), !attempt);
        CHECK_INT(info(sim, "step"), attempt ? 18 : 12);
        CHECK_INT(access("o.h5", F_OK) == 0, attempt);
        CHECK_INT(seen.calls, 3 + attempt);
        for (int64_t call = 0; call < seen.calls; call++)
            CHECK_INT(seen.steps[call], 4 * call + 4);
        stn_sim_destroy(sim);
    }
    char other[3];
    stn_sim *sim = describe(MPI_COMM_WORLD, program, "backend cpu restart c.h5");
    CHECK_OK(sim, stn_sim_add_state(sim, "journal", other, sizeof other));
    CHECK_REFUSED(sim, stn_sim_start(sim), "no state 'journal' of 3 bytes");
    stn_sim_destroy(sim);
}

static void check_signals_on_a_restart(void)
{
    static const struct {
        double signal[4];
        const char *complaint;
    } cases[] = {{{1, 2, 3, 4}, NULL},
                 {{1, 2 + 0x1p-51, 3, -7}, NULL},
                 {{1, 3, 2, 4}, "signal so far"},
                 {{1, 2, 3 + 1e-8, 4}, "signal so far"}};
    for (int n = 0; n < 4; n++) {
        stn_sim *sim = describe(MPI_COMM_WORLD, program, "backend cpu grid 9 steps 3");
        set_options(sim, n == 0 ? "checkpoint shot.h5" : "restart shot.h5");
        CHECK_OK(sim, stn_sim_add_source(sim, "u", (double[3]){4}, cases[n].signal, 4));
        if (cases[n].complaint)
            CHECK_REFUSED(sim, stn_sim_run(sim), cases[n].complaint);
        else
            CHECK_OK(sim, stn_sim_run(sim));
        stn_sim_destroy(sim);
    }
}

static void check_a_request_from_one_rank(void)
{
    stn_sim *sim = start(MPI_COMM_WORLD, program, "backend cpu grid 9 checkpoint stop.h5");
    CHECK_OK(sim, stn_sim_step(sim, 500));
    if (world_rank == 1)
        stn_sim_request(sim, STN_REQUEST_STOP);
    while (!info(sim, "interrupted"))
        REQUIRE(CHECK_OK(sim, stn_sim_step(sim, 1)));
    const int64_t step = info(sim, "step");
    CHECK(step <= 500 + 64);
    CHECK_OK(sim, stn_sim_step(sim, 3));
    CHECK(info(sim, "step") == step + 3 && !info(sim, "interrupted"));
    stn_sim_destroy(sim);

    sim = start(MPI_COMM_WORLD, program, "backend cpu restart stop.h5");
    CHECK_INT(info(sim, "step"), step);
    stn_sim_destroy(sim);
}

static void check_values(void)
{
    stn_sim *sim =
        start(MPI_COMM_WORLD, program, "backend cpu grid 9 param rate=3 checkpoint v.h5");
    CHECK_OK(sim, stn_sim_step(sim, 2));
    CHECK(value_of(sim, "top") == 12);
    set_options(sim, "param rate=0.5 steps 3");
    CHECK_OK(sim, stn_sim_run(sim));
    CHECK(value_of(sim, "top") == 13 && value_of(sim, "t") == 3);
    /* A checkpoint of this step exists, but no longer holds the state. */
    CHECK_OK(sim, stn_sim_set_value(sim, "t", 100));
    CHECK_OK(sim, stn_sim_run(sim));
    const char *text = "";
    CHECK_OK(sim, stn_sim_get_summary(sim, &text));
    CHECK_CONTAINS(text, "t = 100\ntop = 13");
    CHECK_OK(sim, stn_sim_get_report(sim, &text));
    CHECK_CONTAINS(text, "\"twice\": 1");
    stn_sim_destroy(sim);

    sim = start(MPI_COMM_WORLD, program, "backend cpu restart v.h5");
    CHECK(value_of(sim, "t") == 100 && value_of(sim, "twice") == 1);
    stn_sim_destroy(sim);
}

int main(void)
{
    harness_begin(false);
    check_callbacks_and_state();
    check_signals_on_a_restart();
    check_a_request_from_one_rank();
    check_values();
    return harness_end();
}
