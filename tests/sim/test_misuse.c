/* Wrong calls get a message, the same on every rank, and leave no rank waiting. */
#include "sim/harness.h"

static const char program[] =
    "dims 1\nfield u\ntemp s\nparam a = 1\ns' = u\nu' = s' + a\nsum m = u\n";
static const int64_t zero[3] = {0}, one[3] = {1, 1, 1};

static int do_nothing(stn_sim *sim, void *context)
{
    (void)sim, (void)context;
    return 0;
}

static void check_calls_that_need_a_start(stn_sim *sim, const char *part)
{
    double value;
    int64_t numbers[3];
    const char *text;
    CHECK_REFUSED(sim, stn_sim_step(sim, 1), part);
    CHECK_REFUSED(sim, stn_sim_write_checkpoint(sim, "c.h5"), part);
    CHECK_REFUSED(sim, stn_sim_get_value(sim, "a", &value), part);
    CHECK_REFUSED(sim, stn_sim_get_info(sim, "step", numbers), part);
    CHECK_REFUSED(sim, stn_sim_get_grid(sim, numbers), part);
    CHECK_REFUSED(sim, stn_sim_get_box(sim, numbers, numbers), part);
    CHECK_REFUSED(sim, stn_sim_read_array(sim, "u", zero, one, STN_TYPE_DOUBLE, &value), part);
    CHECK_REFUSED(sim, stn_sim_write_array(sim, "u", zero, one, STN_TYPE_DOUBLE, &value), part);
    CHECK_REFUSED(sim, stn_sim_read_trace(sim, 0, 0, 0, &value), part);
    CHECK_REFUSED(sim, stn_sim_get_report(sim, &text), part);
    CHECK_REFUSED(sim, stn_sim_get_summary(sim, &text), part);
}

static void check_calls_that_describe(stn_sim *sim, const char *part)
{
    double place[3] = {0};
    CHECK_REFUSED(sim, stn_sim_set_program(sim, program, NULL), part);
    CHECK_REFUSED(sim, stn_sim_load_program(sim, "p.stencil"), part);
    CHECK_REFUSED(sim, stn_sim_add_source(sim, "u", place, place, 3), part);
    CHECK_REFUSED(sim, stn_sim_add_receiver(sim, "u", place), part);
    CHECK_REFUSED(sim, stn_sim_add_state(sim, "place", place, sizeof place), part);
    CHECK_REFUSED(sim, stn_sim_start(sim), part);
}

static void check_null_handle(void)
{
    stn_sim *sim = NULL;
    double value = 0;
    int64_t numbers[3];
    CHECK_REFUSED(sim, stn_sim_create(MPI_COMM_NULL, &sim), "valid communicator");
    CHECK_REFUSED(sim, stn_sim_create(MPI_COMM_WORLD, world_rank ? NULL : &sim), "NULL");
    check_calls_that_need_a_start(NULL, "NULL");
    check_calls_that_describe(NULL, "NULL");
    CHECK_REFUSED(sim, stn_sim_run(sim), "NULL");
    CHECK_REFUSED(sim, stn_sim_set_option(sim, "grid", "4"), "NULL");
    CHECK_REFUSED(sim, stn_sim_set_value(sim, "a", 1), "NULL");
    CHECK_REFUSED(sim, stn_sim_set_warning_handler(sim, NULL, NULL), "NULL");
    CHECK_REFUSED(sim, stn_sim_add_callback(sim, 1, do_nothing, NULL), "NULL");
    CHECK_REFUSED(sim, stn_sim_find_dataset(sim, "f", "u", numbers, numbers), "NULL");
    CHECK_REFUSED(sim, stn_sim_read_dataset(sim, "f", "u", zero, one, 0, &value), "NULL");
    CHECK_REFUSED(sim, stn_sim_write_picture(sim, "f", &value, 1, 1, "", "", "", NULL, NULL),
                  "NULL");
    stn_sim_request(sim, STN_REQUEST_STOP);
    stn_sim_destroy(sim);
}

static void check_order(void)
{
    stn_sim *sim = describe(MPI_COMM_WORLD, program, "backend cpu grid 8");
    check_calls_that_need_a_start(sim, "call stn_sim_start first");
    CHECK_OK(sim, stn_sim_start(sim));
    check_calls_that_describe(sim, "already started");
    CHECK_REFUSED(sim, stn_sim_set_option(sim, "grid", "4"), "before stn_sim_start");
    CHECK_OK(sim, stn_sim_step(sim, 1));
    stn_sim_destroy(sim);

    REQUIRE(stn_sim_create(MPI_COMM_WORLD, &sim) == STN_OK);
    CHECK_REFUSED(sim, stn_sim_run(sim), "there is no program");
    check_calls_that_need_a_start(sim, "can only be destroyed");
    stn_sim_destroy(sim);
}

static void check_arguments(void)
{
    stn_sim *sim = start(MPI_COMM_WORLD, program, "backend cpu grid 8");
    double value = 0;
    int64_t number;
    const int64_t beyond[3] = {world_rank == 1 ? 8 : 0};
    CHECK_REFUSED(sim, stn_sim_step(sim, -1), "negative");
    CHECK_REFUSED(sim, stn_sim_run(sim), "never end");
    CHECK_REFUSED(sim, stn_sim_set_value(sim, "m", 1), "reduction");
    CHECK_REFUSED(sim, stn_sim_get_value(sim, "b", &value), "'b'");
    CHECK_REFUSED(sim, stn_sim_get_value(sim, "a", NULL), "value is NULL");
    CHECK_REFUSED(sim, stn_sim_get_info(sim, "stepp", &number), "unknown key");
    CHECK_REFUSED(sim, stn_sim_write_checkpoint(sim, NULL), "give a path");
    CHECK_REFUSED(sim, stn_sim_read_array(sim, "s", zero, one, 0, &value), "temp");
    CHECK_REFUSED(sim, stn_sim_read_array(sim, "u", beyond, one, 0, &value), "from 8 on");
    CHECK_REFUSED(sim, stn_sim_read_array(sim, "u", zero, one, (stn_type)7, &value), "type");
    CHECK_REFUSED(sim, stn_sim_write_array(sim, "u", zero, one, 0, world_rank ? NULL : &value),
                  "data is NULL");
    CHECK_REFUSED(sim, stn_sim_read_trace(sim, 0, 0, 1, &value), "no receiver 0");
    CHECK_REFUSED(sim, stn_sim_read_trace(sim, world_rank, 0, 1, &value), "different traces");
    CHECK_REFUSED(sim, stn_sim_read_dataset(sim, NULL, "u", zero, one, 0, &value), "path is NULL");
    CHECK_REFUSED(sim, stn_sim_write_picture(sim, "f", &value, 0, 1, "", "", "", NULL, NULL),
                  "no values");
    CHECK_REFUSED(sim, stn_sim_write_checkpoint(sim, world_rank ? "1.h5" : "0.h5"),
                  "different paths");
    CHECK_REFUSED(sim, stn_sim_set_option(sim, "param", "a=5,b=1"), "'b'");
    CHECK_REFUSED(sim, stn_sim_set_option(sim, "param", "a=5,a=x"), "NAME=NUMBER");
    stn_sim_request(sim, (stn_request)6);
    CHECK(stn_sim_write_checkpoint(sim, "missing/c.h5") == STN_ERR_IO);
    /* None of that has left a mark. */
    CHECK_OK(sim, stn_sim_step(sim, 200));
    CHECK(value_of(sim, "m") == 1600);
    stn_sim_destroy(sim);
}

/* A run, a plan and a choice of boxes read `grid` alike. */
static void check_grids(void)
{
    static const char *const cases[][2] = {{"grid 8x8", "the program has 1 axis"},
                                           {"grid 9000000000000000", "too large"}};
    for (int kind = 0; kind < 2; kind++) {
        const char *json;
        int64_t offset[3], extents[3];
        stn_sim *sim = describe(MPI_COMM_WORLD, program, cases[kind][0]);
        CHECK_REFUSED(sim, stn_sim_get_plan(sim, NULL, NULL, &json), cases[kind][1]);
        CHECK_REFUSED(sim, stn_sim_start(sim), cases[kind][1]);
        stn_sim_destroy(sim);
        sim = describe(MPI_COMM_WORLD, program, cases[kind][0]);
        CHECK_REFUSED(sim, stn_sim_choose_box(sim, offset, extents), cases[kind][1]);
        stn_sim_destroy(sim);
    }
}

static void check_lone_number_of_ranks(void)
{
    static const char tall[] = "dims 2\nfield u\nu' = laplace(u, 2)\n";
    int64_t offset[3], extents[3];
    stn_sim *sim = start(MPI_COMM_WORLD, tall, "backend cpu grid 8x64 ranks 2");
    CHECK_OK(sim, stn_sim_get_box(sim, offset, extents));
    CHECK(extents[0] == 8 && extents[1] == 32);
    stn_sim_destroy(sim);

    sim = describe(MPI_COMM_WORLD, tall, "backend cpu grid 8x64 ranks 4");
    CHECK_REFUSED(sim, stn_sim_start(sim), "mpirun -n 4");
    stn_sim_destroy(sim);
}

static void check_disagreements(void)
{
    static const char *const complaints[] = {
        "disagree on the program",  "disagree on the option grid", "disagree on the option output",
        "disagree on the params",   "disagree on the receivers",   "disagree on the callbacks",
        "did you mean 'precision'?"};
    for (int kind = 0; kind < 7; kind++) {
        stn_sim *sim = describe(MPI_COMM_WORLD, program, "backend cpu grid 8");
        switch (world_rank == 1 ? kind : -1) {
        case 0:
            stn_sim_set_program(sim, "dims 1\nfield u\nu' = u\n", NULL);
            break;
        case 1:
            set_options(sim, "grid 9");
            break;
        case 2:
            set_options(sim, "output o.h5");
            break;
        case 3:
            stn_sim_set_value(sim, "a", 2);
            break;
        case 4:
            stn_sim_add_receiver(sim, "u", (double[3]){0});
            break;
        case 5:
            stn_sim_add_callback(sim, 3, do_nothing, NULL);
            break;
        case 6:
            stn_sim_set_option(sim, "precison", "f32");
            break;
        default:
            break;
        }
        CHECK_REFUSED(sim, stn_sim_start(sim), complaints[kind]);
        stn_sim_destroy(sim);
    }
}

int main(void)
{
    stn_sim *early;
    CHECK(stn_sim_create(MPI_COMM_WORLD, &early) == STN_ERR_INPUT && !early);
    harness_begin(false);
    check_null_handle();
    check_order();
    check_arguments();
    check_grids();
    check_lone_number_of_ranks();
    check_disagreements();
    return harness_end();
}
