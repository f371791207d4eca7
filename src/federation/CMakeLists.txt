target_sources(fedling_core PRIVATE
  delta_log.cpp leader_batches.cpp leader_codec.cpp leader_connections.cpp leader_joining.cpp
  leader_rounds.cpp leader_updates.cpp local_training.cpp message_stream.cpp name.cpp outbox.cpp
  protocol_link.cpp robust_strategies.cpp roster.cpp round.cpp schema_pool.cpp server_optimizer.cpp
  split_leader.cpp split_plan.cpp split_worker.cpp strategies.cpp uploads.cpp worker_batches.cpp
  worker_codec.cpp worker_protocol.cpp worker_receiving.cpp)

# These two have the loops over every weight of every update, which GCC's -O2 leaves scalar.
set_source_files_properties(strategies.cpp uploads.cpp TARGET_DIRECTORY fedling_core
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
