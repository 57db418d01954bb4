/* Decompositions against what must hold of any, and a count of the cells that cross cuts. */
#include "decomp/decomp.h"

#include "base/memory.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

static stn_decomp_request plain(int64_t nx, int64_t ny, int64_t nz, int ranks)
{
    return (stn_decomp_request){
        .dims = 3, .grid = {nx, ny, nz}, .reach = {1, 1, 1}, .least = {1, 1, 1}, .ranks = ranks};
}

static stn_decomp decompose(stn_decomp_request request)
{
    stn_decomp decomp;
    stn_error error = {0};
    REQUIRE(stn_decompose(&request, &decomp, &error) == STN_OK);
    return decomp;
}

static bool chooses(stn_decomp_request request, int x, int y, int z)
{
    stn_decomp decomp = decompose(request);
    stn_decomp_free(&decomp);
    return decomp.ranks[0] == x && decomp.ranks[1] == y && decomp.ranks[2] == z;
}

/* The rank of each point, from the boxes alone. */
static int *paint_owners(const stn_decomp *decomp, const stn_decomp_request *request)
{
    const int64_t *grid = request->grid, points = grid[0] * grid[1] * grid[2];
    int *owner = STN_NEW(int, points);
    REQUIRE(owner);
    int64_t painted = 0;
    for (int rank = 0; rank < request->ranks; rank++) {
        stn_domain d;
        stn_decomp_domain(decomp, rank, &d);
        CHECK(d.idle == (rank >= decomp->active));
        for (int64_t z = d.offset[2]; z < d.offset[2] + d.extents[2]; z++)
            for (int64_t y = d.offset[1]; y < d.offset[1] + d.extents[1]; y++)
                for (int64_t x = d.offset[0]; x < d.offset[0] + d.extents[0]; x++) {
                    int *cell = &owner[x + grid[0] * (y + grid[1] * z)];
                    painted += *cell == 0 ? 1 : points;
                    *cell = rank + 1;
                }
    }
    CHECK_INT(painted, points);
    return owner;
}

/* The owner of the cell just beyond a box, if every face on the way leads to another rank. */
static int owner_beyond(const stn_decomp_request *request, const int *owner, const stn_domain *d,
                        int direction)
{
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        const int step = stn_direction_step(direction, axis);
        const int64_t n = request->grid[axis];
        at[axis] = d->offset[axis] + (step > 0 ? d->extents[axis] : step);
        if (step && (d->extents[axis] == n ||
                     (!request->periodic[axis] && (at[axis] < 0 || at[axis] == n))))
            return STN_NO_RANK;
        at[axis] = (at[axis] + n) % n;
    }
    return direction == STN_CENTRE
               ? STN_NO_RANK
               : owner[at[0] + request->grid[0] * (at[1] + request->grid[1] * at[2])] - 1;
}

static void check_boxes(const stn_decomp *decomp, const stn_decomp_request *request)
{
    int *owner = paint_owners(decomp, request);
    int64_t thinnest[3] = {INT64_MAX, INT64_MAX, INT64_MAX}, thickest[3] = {0};
    for (int rank = 0; rank < decomp->active; rank++) {
        stn_domain d;
        stn_decomp_domain(decomp, rank, &d);
        for (int direction = 0; direction < STN_DIRECTIONS; direction++)
            CHECK_INT(d.neighbours[direction], owner_beyond(request, owner, &d, direction));
        for (int face = 0; face < STN_FACES; face++) {
            const int axis = face / 2, step = (int[]){1, 3, 9}[axis] * (face % 2 ? 1 : -1);
            CHECK_INT(d.sides[face], d.neighbours[STN_CENTRE + step] >= 0 ? STN_SIDE_SHARED
                                     : request->periodic[axis]            ? STN_SIDE_WRAPS
                                                                          : STN_SIDE_PHYSICAL);
            thinnest[axis] = stn_min(thinnest[axis], d.extents[axis]);
            thickest[axis] = stn_max(thickest[axis], d.extents[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        CHECK_INT(decomp->thinnest[axis], thinnest[axis]);
        CHECK_INT(decomp->thickest[axis], thickest[axis]);
        CHECK(decomp->ranks[axis] == 1 || thinnest[axis] >= request->least[axis]);
        CHECK(request->speeds || thickest[axis] - thinnest[axis] <= 1);
    }
    free(owner);
}

static int most_usable(const stn_decomp_request *r)
{
    int best = 1;
    for (int x = 1; x == 1 || x * r->least[0] <= r->grid[0]; x++)
        for (int y = 1; y == 1 || y * r->least[1] <= r->grid[1]; y++)
            for (int z = 1; z == 1 || z * r->least[2] <= r->grid[2]; z++)
                if (x * y * z <= r->ranks && x * y * z > best)
                    best = x * y * z;
    return best;
}

static void test_random_requests(void)
{
    uint64_t seed = 7;
    for (int trial = 0; trial < 1500; trial++) {
        stn_decomp_request request = plain(1, 1, 1, random_int(&seed, 1, 40));
        request.dims = random_int(&seed, 1, 3);
        request.ranks_per_node = random_int(&seed, 0, 8);
        for (int axis = 0; axis < request.dims; axis++) {
            request.grid[axis] = random_int(&seed, 1, 19);
            request.periodic[axis] = random_int(&seed, 0, 1);
            request.reach[axis] = random_int(&seed, 0, 4);
            request.least[axis] = stn_max(request.reach[axis], 1);
        }
        double speeds[40];
        for (int rank = 0; rank < request.ranks; rank++)
            speeds[rank] = 0.01 + random_unit(&seed);
        request.speeds = trial % 3 ? NULL : speeds;
        stn_decomp decomp = decompose(request);
        CHECK_INT(decomp.active, most_usable(&request));
        check_boxes(&decomp, &request);
        stn_decomp_free(&decomp);
    }
}

/* Halo cells that ranks receive from other runs of `per_node` ranks. */
static double traffic(stn_decomp_request request, int per_node)
{
    stn_decomp decomp = decompose(request);
    double cells = 0;
    for (int rank = 0; rank < decomp.active; rank++) {
        stn_domain d;
        stn_decomp_domain(&decomp, rank, &d);
        for (int axis = 0, step = 1; axis < 3; axis++, step *= 3)
            for (int side = -1; side < 2; side += 2) {
                const int other = d.neighbours[STN_CENTRE + side * step];
                if (other >= 0 && other / per_node != rank / per_node)
                    cells += (double)request.reach[axis] * d.extents[(axis + 1) % 3] *
                             d.extents[(axis + 2) % 3];
            }
    }
    stn_decomp_free(&decomp);
    return cells;
}

static void test_least_traffic(void)
{
    uint64_t seed = 11;
    for (int trial = 0; trial < 100; trial++) {
        const int ranks = (int[]){4, 6, 8, 12, 24, 72}[trial % 6];
        stn_decomp_request request = plain(1, 1, 1, ranks);
        for (int axis = 0; axis < 3; axis++) {
            request.grid[axis] = 72 * random_int(&seed, 1, 9); /* any split is even */
            request.reach[axis] = random_int(&seed, 0, 4);
            request.periodic[axis] = random_int(&seed, 0, 1);
        }
        const double chosen = traffic(request, 1);
        double least = INFINITY;
        for (int x = 1; x <= ranks; x++)
            for (int y = 1; x * y <= ranks; y++)
                if (ranks % (x * y) == 0) {
                    memcpy(request.fixed, (int[]){x, y, ranks / x / y}, sizeof request.fixed);
                    least = fmin(least, traffic(request, 1));
                }
        CHECK_NEAR(chosen, least, 0);
    }
}

static void test_known_choices(void)
{
    CHECK(chooses(plain(1024, 64, 64, 4), 4, 1, 1));
    CHECK(chooses(plain(256, 256, 256, 2), 1, 1, 2));
    CHECK(chooses(plain(256, 256, 256, 8), 2, 2, 2));
    CHECK(chooses(plain(8192, 8192, 8192, 4096), 16, 16, 16));
    CHECK(chooses(plain(720, 720, 1, 72), 8, 9, 1));
    CHECK(chooses(plain(1, 1, 1, 1000003), 1, 1, 1));
    CHECK(chooses(plain(INT32_MAX, INT32_MAX, INT32_MAX, 8), 2, 2, 2));
    stn_decomp_request request = plain(300, 256, 256, 2);
    CHECK(chooses(request, 2, 1, 1));
    request.x_weight = 1.5;
    CHECK(chooses(request, 1, 1, 2));
}

static void test_nodes(void)
{
    /* Eight nodes of eight: each holds a cube, so one plane along each axis crosses nodes. */
    stn_decomp_request request = plain(512, 512, 512, 64);
    request.ranks_per_node = 8;
    CHECK_NEAR(traffic(request, 8), 3 * 2 * 512.0 * 512, 0);
    /* The faces across y are the heaviest, and none of them leaves a node. */
    request = plain(64, 64, 64, 16);
    request.reach[1] = 4;
    request.ranks_per_node = 4;
    memcpy(request.fixed, (int[]){2, 4, 2}, sizeof request.fixed);
    CHECK_NEAR(traffic(request, 4), 2 * 2 * 64.0 * 64, 0);
}

static void test_speeds(void)
{
    stn_decomp_request request = plain(100, 100, 600, 4);
    request.speeds = (double[]){2, 1, 1, 2};
    stn_decomp decomp = decompose(request);
    for (int rank = 0; rank < 4; rank++) {
        stn_domain d;
        stn_decomp_domain(&decomp, rank, &d);
        CHECK_NEAR(d.extents[0] * d.extents[1] * d.extents[2], 1e6 * request.speeds[rank], 0);
    }
    stn_decomp_free(&decomp);
}

static void refuses(stn_decomp_request request, int x, int y, int z, const char *words)
{
    memcpy(request.fixed, (int[]){x, y, z}, sizeof request.fixed);
    stn_decomp decomp;
    stn_error error = {0};
    CHECK_INT(stn_decompose(&request, &decomp, &error), STN_ERR_INPUT);
    CHECK_CONTAINS(error.message, words);
    stn_decomp_free(&decomp);
}

static void test_refusals(void)
{
    stn_decomp_request request = plain(16, 7, 16, 4);
    refuses(request, 2, 2, 2, "needs 8 ranks, but the job has 4");
    refuses(request, 2, 1, 1, "needs 2 ranks, but the job has 4");
    request.least[1] = 2;
    refuses(request, 1, 4, 1, "use at most 3 along y");
    request.dims = 2;
    refuses(request, 2, 1, 2, "the program has 2");
    refuses(plain(4, 0, 4, 1), 0, 0, 0, "at least one point along y");
    refuses(plain(4, 4, 4, 0), 0, 0, 0, "at least one rank");
    request.speeds = (double[]){1, 1, NAN, 1};
    refuses(request, 0, 0, 0, "rank 2");
}

int main(void)
{
    test_random_requests();
    test_least_traffic();
    test_known_choices();
    test_nodes();
    test_speeds();
    test_refusals();
    return check_summary();
}
