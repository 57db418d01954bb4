#include "engine/consensus.h"

/* The greatest of a negated number gives its least. */
enum { GROUPING, NEGATED_GROUPING, NEGATED_DEPTH, OVERLAP };

/* Tells apart the ways of grouping statements into stages. */
static int64_t grouping_of(const stn_recipe *recipe)
{
    uint64_t digest = 0;
    for (int n = 0; n < recipe->stage_count; n++)
        digest = digest * 1000003 + (uint64_t)recipe->stages[n].statement + 1;
    return (int64_t)(digest >> 1);
}

stn_wishes stn_wishes_of(const stn_plan *plan)
{
    const int64_t grouping = grouping_of(&plan->recipe);
    return (stn_wishes){{[GROUPING] = grouping,
                         [NEGATED_GROUPING] = -grouping,
                         [NEGATED_DEPTH] = plan->domain.idle ? -INT32_MAX : -plan->halo_depth,
                         [OVERLAP] = plan->overlap}};
}

bool stn_wishes_ungroup(const stn_wishes *pooled, stn_plan_request *request)
{
    if (request->ungrouped || pooled->of[GROUPING] == -pooled->of[NEGATED_GROUPING])
        return false;
    request->ungrouped = true;
    return true;
}

bool stn_wishes_overrule(const stn_wishes *pooled, const stn_plan *plan, stn_plan_request *request)
{
    const bool overlap = pooled->of[OVERLAP];
    request->halo_depth = (int)-pooled->of[NEGATED_DEPTH];
    request->overlap = overlap ? STN_SWITCH_ON : STN_SWITCH_OFF;
    return plan->halo_depth != request->halo_depth || plan->overlap != overlap;
}
