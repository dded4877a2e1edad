clsan_pytest(Install.Packages packages_test.py)
clsan_pytest(Scripts.TidyCache tidy_cache_test.py)
clsan_pytest(Install.FromGit git_test.py)
# With CLSAN_TEST_FULL_BUILD it compiles all of clsan.
set_tests_properties(Install.FromGit PROPERTIES TIMEOUT 3600)
