stn_test(decomp)
