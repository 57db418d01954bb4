/* The cards that the driver can pose as. */
#ifndef GPUSIM_CARDS_H
#define GPUSIM_CARDS_H

#include "common.h"

typedef struct sim_card {
    const char *key, *name;
    int arch; /* 90 for compute capability 9.0 */
    int sms, mhz;
    int dram_gbs, bus_bits, memory_gib;
    int l2_kib, sm_shared_kib, block_shared_kib;
    int sm_threads, sm_blocks;
} sim_card;

enum { SM_REGISTERS = 65536, DEFAULT_SHARED_LIMIT = 48 * 1024 };

const sim_card *sim_card_find(const char *key, size_t length);
int sim_card_reserved_shared(const sim_card *card); /* bytes that each block loses */
/* How many such blocks an SM holds at once; 0 if one does not fit. */
int sim_card_occupancy(const sim_card *card, int threads, int registers, size_t shared_bytes);

#endif
