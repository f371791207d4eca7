# Cross builds and emulated boards. Each test builds what it needs, in the presets' own directories.
find_program(PYTHON3 python3)

function(fedling_add_board_test name labels)
  add_test(NAME Boards.${name} COMMAND ${PYTHON3} -B ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Boards.${name} PROPERTIES
    LABELS "${labels}" TIMEOUT 900 SKIP_REGULAR_EXPRESSION "Skipped: needs"
    DISABLED $<NOT:$<BOOL:${PYTHON3}>> ENVIRONMENT FEDLING_PROGRAM=$<TARGET_FILE:fedling_program>)
endfunction()

function(fedling_add_board_case name labels)
  fedling_add_board_test(${name} "${labels}" boards_test.py Boards.test_${name})
endfunction()

fedling_add_board_test(figures mcu figures.py)
fedling_add_board_test(swarm swarm swarm_test.py)
fedling_add_board_test(fixed_point mcu fixed_point.py)
fedling_add_board_case(four_kinds_of_worker_train_together_through_a_reset "mcu;pi")
fedling_add_board_case(two_boards_learn_the_class_that_each_lacks mcu)
fedling_add_board_case(a_board_and_a_pc_federate_a_head_on_a_frozen_cnn mcu)
fedling_add_board_case(an_m0_trains_its_part_of_a_split_model mcu)
fedling_add_board_case(a_board_leads_a_worker_on_a_pc mcu)
fedling_add_board_case(a_model_that_does_not_fit_is_refused_at_both_ends mcu)
fedling_add_board_case(emulator_entropy_links_into_no_other_image mcu)
fedling_add_board_case(sketches_from_the_arduino_zip_run_without_libstdcxx mcu)
fedling_add_board_case(core_tests_pass_on_aarch64 pi)
fedling_add_board_case(core_tests_pass_on_armhf pi)
