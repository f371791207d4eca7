#pragma once

/// All of the hosted library. Including only the headers that you use compiles faster, since
/// runtime/eigen.hpp brings in Eigen.

#include <fedling/data/arrays.hpp>
#include <fedling/data/dataset.hpp>
#include <fedling/data/images.hpp>
#include <fedling/data/outline.hpp>
#include <fedling/data/partition.hpp>
#include <fedling/data/read.hpp>
#include <fedling/data/schema.hpp>
#include <fedling/data/text.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/job/base.hpp>
#include <fedling/job/job.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/lab/classroom.hpp>
#include <fedling/lab/compare.hpp>
#include <fedling/lab/draft_job.hpp>
#include <fedling/lab/energy.hpp>
#include <fedling/lab/privacy.hpp>
#include <fedling/lab/radio.hpp>
#include <fedling/lab/simulate.hpp>
#include <fedling/lab/swarm_page.hpp>
#include <fedling/lab/sweep.hpp>
#include <fedling/report/page.hpp>
#include <fedling/report/run_report.hpp>
#include <fedling/report/web_server.hpp>
#include <fedling/runtime/capture.hpp>
#include <fedling/runtime/eigen.hpp>
#include <fedling/runtime/features.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/runtime/job_strategy.hpp>
#include <fedling/runtime/key.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/mistakes.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/runtime/network.hpp>
#include <fedling/runtime/relay.hpp>
#include <fedling/runtime/run_directory.hpp>
#include <fedling/runtime/train.hpp>
#include <fedling/runtime/worker.hpp>
#include <fedling/support/error.hpp>
#include <fedling/support/thread_pool.hpp>
#include <fedling/transports/ble.hpp>
#include <fedling/transports/serial.hpp>
#include <fedling/transports/tcp.hpp>
