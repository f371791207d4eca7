target_sources(fedling_core PRIVATE
  compile.cpp fixed_steps.cpp initialize.cpp network.cpp plan.cpp predictor.cpp samples.cpp
  score.cpp trainer.cpp tuning.cpp weighted_steps.cpp)
