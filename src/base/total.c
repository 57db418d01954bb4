#include "base/total.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide_bits;

enum { LOWEST_EXPONENT = -1000, EXPONENT_BIAS = 1023, MANTISSA_BITS = 52 };
static const int64_t DIGIT_BASE = (int64_t)1 << STN_TOTAL_DIGIT_BITS;
static const uint64_t SIGN_BIT = (uint64_t)1 << 63;

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int bin_of(double term)
{
    /* A bin starts at half its unit, so all smaller terms have the digit 0 in it. */
    enum { FIRST_OF_BIN_0 = EXPONENT_BIAS + LOWEST_EXPONENT - 1 };
    const int exponent = (int)((bits_of(term) & ~SIGN_BIT) >> MANTISSA_BITS);
    return exponent < FIRST_OF_BIN_0 ? 0 : (exponent - FIRST_OF_BIN_0) / STN_TOTAL_DIGIT_BITS;
}

static uint64_t key_of(stn_reduce kind, double term)
{
    const uint64_t bits = bits_of(term);
    const uint64_t key = bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
    return kind == STN_REDUCE_MIN ? ~key : key;
}

/* Leaves 0 <= *low < DIGIT_BASE. */
static void carry(int64_t *high, int64_t *low)
{
    const int64_t rest = *low & (DIGIT_BASE - 1);
    *high += (*low - rest) / DIGIT_BASE;
    *low = rest;
}

void stn_total_merge(stn_total *total, const stn_total *other)
{
    stn_total sum = {.bin = total->bin > other->bin ? total->bin : other->bin,
                     .flags = total->flags | other->flags,
                     .key = total->key > other->key ? total->key : other->key};
    const stn_total *parts[] = {total, other};
    for (int part = 0; part < 2; part++) {
        const int drop = sum.bin - parts[part]->bin;
        for (int fold = drop; fold < STN_TOTAL_FOLDS; fold++) {
            int64_t high = parts[part]->high[fold - drop], low = parts[part]->low[fold - drop];
            carry(&high, &low);
            sum.high[fold] += high;
            sum.low[fold] += low;
        }
    }
    *total = sum;
}

void stn_total_add_digits(stn_total *total, int bin, const int64_t digits[STN_TOTAL_FOLDS])
{
    stn_total part = {.bin = bin};
    memcpy(part.low, digits, sizeof part.low);
    stn_total_merge(total, &part);
}

/* At most 2^23 terms. */
static void add_to_sum(stn_total *total, const double *terms, size_t count)
{
    static const double splitters[STN_TOTAL_FOLDS] = {0x1.8p52, 0x1.8p12, 0x1.8p-28};
    double largest = 0;
    for (size_t n = 0; n < count; n++) {
        const double size = fabs(terms[n]);
        if (isfinite(size))
            largest = size > largest ? size : largest;
        else if (isnan(size))
            total->flags |= STN_TOTAL_NAN;
        else
            total->flags |= terms[n] > 0 ? STN_TOTAL_PLUS_INFINITY : STN_TOTAL_MINUS_INFINITY;
    }
    if (total->flags)
        return; /* the digits no longer matter */
    const int bin = bin_of(largest);
    const double scale = from_bits(
        (uint64_t)(EXPONENT_BIAS - LOWEST_EXPONENT - STN_TOTAL_DIGIT_BITS * bin) << MANTISSA_BITS);
    int64_t digits[STN_TOTAL_FOLDS] = {0};
    for (size_t n = 0; n < count; n++) {
        double rest = terms[n] * scale;
        for (int fold = 0; fold < STN_TOTAL_FOLDS; fold++) {
            const double shifted = rest + splitters[fold];
            digits[fold] += (int64_t)bits_of(shifted) - (int64_t)bits_of(splitters[fold]);
            rest -= shifted - splitters[fold];
        }
    }
    stn_total_add_digits(total, bin, digits);
}

void stn_total_add(stn_total *total, stn_reduce kind, const double *terms, size_t count)
{
    if (kind == STN_REDUCE_SUM) {
        enum { CHUNK = 4096 };
        for (size_t first = 0; first < count; first += CHUNK)
            add_to_sum(total, terms + first, count - first < CHUNK ? count - first : CHUNK);
        return;
    }
    for (size_t n = 0; n < count; n++) {
        const uint64_t key = key_of(kind, terms[n]);
        if (isnan(terms[n]))
            total->flags |= STN_TOTAL_NAN;
        else if (key > total->key)
            total->key = key;
    }
}

/* The digits times `sign`, as limbs of 40 bits from the lowest; only the last may be negative. */
static void to_limbs(const stn_total *total, int sign, int64_t limbs[STN_TOTAL_FOLDS + 1])
{
    memset(limbs, 0, (STN_TOTAL_FOLDS + 1) * sizeof *limbs);
    for (int limb = 0; limb < STN_TOTAL_FOLDS; limb++) {
        limbs[limb] += sign * total->low[STN_TOTAL_FOLDS - 1 - limb];
        limbs[limb + 1] += sign * total->high[STN_TOTAL_FOLDS - 1 - limb];
        carry(&limbs[limb + 1], &limbs[limb]);
    }
}

static double rounded_sum(const stn_total *total)
{
    int64_t limbs[STN_TOTAL_FOLDS + 1];
    to_limbs(total, 1, limbs);
    const int sign = limbs[STN_TOTAL_FOLDS] < 0 ? -1 : 1;
    if (sign < 0)
        to_limbs(total, sign, limbs);
    /* Limbs that do not fit are far below the result's last bit: they only break ties. */
    int exponent = LOWEST_EXPONENT + STN_TOTAL_DIGIT_BITS * (total->bin - STN_TOTAL_FOLDS + 1);
    wide_bits size = 0;
    for (int limb = STN_TOTAL_FOLDS; limb >= 0; limb--) {
        if (size >> (128 - STN_TOTAL_DIGIT_BITS)) {
            size |= limbs[limb] != 0;
            exponent += STN_TOTAL_DIGIT_BITS;
        } else {
            size = size << STN_TOTAL_DIGIT_BITS | (uint64_t)limbs[limb];
        }
    }
    return sign * ldexp((double)size, exponent);
}

double stn_total_value(const stn_total *total, stn_reduce kind)
{
    if (total->flags == STN_TOTAL_PLUS_INFINITY)
        return INFINITY;
    if (total->flags == STN_TOTAL_MINUS_INFINITY)
        return -INFINITY;
    if (total->flags)
        return NAN;
    if (kind == STN_REDUCE_SUM)
        return rounded_sum(total);
    const uint64_t key = kind == STN_REDUCE_MIN ? ~total->key : total->key;
    return from_bits(key & SIGN_BIT ? key & ~SIGN_BIT : ~key);
}
