target_sources(fedling_fedling PRIVATE
  evaluation.cpp inference.cpp job_strategy.cpp model.cpp predictions.cpp run_directory.cpp
  train.cpp)
target_sources(fedling_fedling PRIVATE
  debug_lines.cpp descriptor_connection.cpp event_loop.cpp key.cpp keyring.cpp link_wording.cpp
  network.cpp peer.cpp private_file.cpp pump.cpp site.cpp transport.cpp url.cpp)
target_sources(fedling_fedling PRIVATE
  background.cpp checkpoint.cpp leader.cpp leader_log.cpp leader_run.cpp parting_words.cpp resume.cpp
  schema_bytes.cpp term_pool.cpp spool_file.cpp spool_store.cpp worker.cpp worker_driver.cpp)
target_sources(fedling_fedling PRIVATE
  held_out.cpp leader_streams.cpp relay.cpp relay_run.cpp worker_name.cpp worker_stream.cpp)
target_sources(fedling_fedling PRIVATE board_memory.cpp c_header.cpp c_writer.cpp)
target_sources(fedling_fedling PRIVATE
  leader_pages.cpp live_page.cpp mistakes.cpp worker_ledger.cpp)
target_sources(fedling_fedling PRIVATE capture.cpp feature_store.cpp features.cpp frame_recorder.cpp row_recorder.cpp)
target_link_libraries(fedling_fedling PRIVATE PkgConfig::fedling_libsodium)
target_sources(fedling_fedling PRIVATE worker_turns.cpp)
