# The pages, in headless Chromium. Each file is a Python unittest on rig.py.
find_program(PYTHON3 python3)

function(fedling_add_browser_test name labels)
  add_test(NAME Browser.${name} COMMAND ${PYTHON3} -B -m unittest --verbose ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Browser.${name} PROPERTIES
    LABELS "${labels}" TIMEOUT 600 SKIP_REGULAR_EXPRESSION "Skipped: needs"
    DISABLED $<NOT:$<BOOL:${PYTHON3}>> ENVIRONMENT FEDLING_PROGRAM=$<TARGET_FILE:fedling_program>)
endfunction()

fedling_add_browser_test(swarm "browser;swarm")
fedling_add_browser_test(reports browser)
