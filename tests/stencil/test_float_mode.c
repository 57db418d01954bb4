/* A caller that rounds upwards and traps on NaN gets the usual bits. */
#include "support/check.h"
#include "support/run.h"

#include <fenv.h>

static const char text[] = "dims 1\n"
                           "field u\n"
                           "param off = 0, third = nx/3\n"
                           "init u = i > 0 ? log(i)/7 : 0.3 + (0 ? 0/0 : 0)\n"
                           "sum total = u\n"
                           "u' = u/total + (off > 0 ? 0/off : third)*u[1]\n";

int main(void)
{
    const run_case spec = {.text = text, .grid = {100}, .steps = 8};
    run_result plain, unusual;
    run_program(&spec, &plain);
    REQUIRE(fesetround(FE_UPWARD) == 0);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); /* not every processor can */
    const volatile double one = 1, tiny = 1e-30;
    run_program(&spec, &unusual);
    const volatile double sum = one + tiny;
    CHECK(sum > one); /* the mode is still the caller's */
    fesetenv(FE_DFL_ENV);
    check_same_bits(&unusual, &plain, "in the caller's mode");
    run_free(&plain);
    run_free(&unusual);
    return check_summary();
}
