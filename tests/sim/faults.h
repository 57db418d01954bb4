/* Stands between the library and the allocator and HDF5, through the linker's --wrap. */
#ifndef STN_TESTS_SIM_FAULTS_H
#define STN_TESTS_SIM_FAULTS_H

#include <stdint.h>

typedef enum { FAULT_NONE, FAULT_ALLOCATION, FAULT_HDF5 } fault_kind;

/*
 * Fails call number `nth` of this kind, from 1. With 0, fails the next whose call stack has not
 * been failed yet, so that runs repeated until nothing fails try each way of reaching each call.
 */
void fault_arm(fault_kind kind, int nth);
/* Gives the name of the call that was failed, or NULL. */
const char *fault_disarm(void);

/* Blocks that the library holds. */
int64_t live_allocations(void);
/* HDF5 identifiers that are open. */
int64_t live_identifiers(void);

#endif
