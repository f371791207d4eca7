target_sources(fedling_core PRIVATE
  batch_norm_step.cpp compile.cpp frozen.cpp initialize.cpp lstm_step.cpp network.cpp plan.cpp
  predictor.cpp samples.cpp score.cpp shared_groups.cpp simple_steps.cpp sparse_dense_step.cpp
  stage.cpp trainer.cpp tuning.cpp weighted_steps.cpp winners.cpp)
