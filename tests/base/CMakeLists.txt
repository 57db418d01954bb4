stn_test(json)
stn_test(text)
stn_test(total)
