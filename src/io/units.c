#include "io/units.h"

bool stn_time_now(const stn_units *units, const stn_engine *engine, double *time)
{
    const stn_program *program = stn_engine_plan(engine)->program;
    const stn_state *state = stn_engine_state(engine);
    const int own = stn_program_find_symbol(program, "time", NULL);
    if (own >= 0 && program->symbols[own].kind == STN_SYMBOL_SCALAR) {
        *time = state->values[STN_VALUE_NAMED + own];
        return true;
    }
    *time = (double)state->step * (units->time_step > 0 ? units->time_step : 1);
    return units->time_step > 0;
}
