include(../cli/pytest.cmake)
stn_pytest(test_check_layers.py)
