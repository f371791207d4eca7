target_sources(fedling_fedling PRIVATE
  background.cpp board_memory.cpp c_header.cpp c_writer.cpp capture.cpp checkpoint.cpp
  debug_lines.cpp descriptor_connection.cpp evaluation.cpp event_loop.cpp feature_store.cpp
  features.cpp frame_recorder.cpp held_out.cpp inference.cpp job_strategy.cpp key.cpp keyring.cpp
  leader.cpp leader_log.cpp leader_results.cpp leader_run.cpp leader_streams.cpp link_wording.cpp
  live_page.cpp mistakes.cpp model.cpp network.cpp parting_words.cpp peer.cpp predictions.cpp
  private_file.cpp pump.cpp relay.cpp relay_run.cpp resume.cpp row_recorder.cpp run_directory.cpp
  schema_bytes.cpp site.cpp spool_file.cpp spool_store.cpp term_pool.cpp train.cpp transport.cpp
  url.cpp worker.cpp worker_driver.cpp worker_ledger.cpp worker_name.cpp worker_stream.cpp
  worker_turns.cpp)
target_link_libraries(fedling_fedling PRIVATE PkgConfig::fedling_libsodium)
