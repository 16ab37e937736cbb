from leap import is_leap

assert [is_leap(year) for year in (1900, 2000, 2024, 2025)] == [False, True, True, False]
