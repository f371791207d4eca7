#!/usr/bin/env bash
# Compares networks from 2-2-4 to 2-10-20-20-4, Adam with SGD, and two learning rates:
#
#   study.sh sensor_readings_2.data --out runs/wall_robot
#
# The data is the two-sensor file of the Wall-Following Robot Navigation set (Freire, Veloso and
# Barreto, 2010) in the UCI Machine Learning Repository. It is not shipped with Fedling.
set -euo pipefail

data=${1:?give the data file, and then --out DIR}
exec "${FEDLING:-fedling}" sweep "$(dirname "$0")/job.json" --set "data.train=$data" --repeats 5 \
    --vary model.hidden=2,10,10-20,10-20-20 \
    --vary training.optimizer=adam,sgd \
    --vary training.learning_rate=0.1,0.01 \
    "${@:2}"
