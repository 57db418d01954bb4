/* The model's counts against the test driver and ptxas: a sample of what check-counts does. */
#include "base/memory.h"
#include "device/cuda.h"
#include "model/trial.h"
#include "support/check.h"

#include <math.h>
#include <stdio.h>

int main(void)
{
    static const char *const programs[] = {"heat",  "j2d5pt",   "wave",    "gradient", "box27",
                                           "cheby", "gaussian", "j3d13pt", "curl",     "j2d9pt"};
    static const double tolerances[TRIAL_FIGURES] = {0.10, 0.10, 0.10, 0.15};
    stn_error error = {0};
    stn_device *device;
    stn_gpu gpu;
    REQUIRE(stn_cuda_open(&(stn_cuda_choice){0}, &device, &gpu, &error) == STN_OK);
    REQUIRE(device->ops->enter(device, &error) == STN_OK);
    int misses[TRIAL_FIGURES] = {0};
    for (int i = 0; i < STN_COUNT(programs) && error.status == STN_OK; i++) {
        char path[1024];
        snprintf(path, sizeof path, "%s/stencils/suite/%s.stencil", STN_SOURCE_DIR, programs[i]);
        trial t;
        double predicted[TRIAL_FIGURES], counted[TRIAL_FIGURES];
        if (trial_draw(path, &gpu, (uint64_t)i, &t, &error) == STN_OK &&
            trial_count(&t, device, counted, &error) == STN_OK) {
            trial_predict(&t, predicted);
            for (int n = 0; n < TRIAL_FIGURES; n++)
                misses[n] += !(fabs(predicted[n] / counted[n] - 1) <= tolerances[n]);
        }
        trial_free(&t);
    }
    CHECK_MSG(error.status == STN_OK, "%s", error.message);
    /* One in ten may miss in the long run; a small sample, with any compiler, gets more slack. */
    for (int n = 0; n < TRIAL_FIGURES; n++)
        CHECK_MSG(misses[n] <= 3, "figure %d is off %d times in 10; see check-counts", n,
                  misses[n]);
    device->ops->leave(device);
    device->ops->close(device);
    return check_summary();
}
