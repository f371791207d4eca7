// A leader that trains too, with a board that runs BleWorker, and no PC. It never sees a triangle,
// and learns to know one from the other board. It needs the ArduinoBLE library, and beside this
// file the fleet's key, from which the worker's was made:
//     fedling export fleet.key --format c --out fleet_key.h

#include <ArduinoBLE.h>
#include <Fedling.h>
#include <FedlingBle.h>
#include <FedlingWaves.h>

#include "fleet_key.h"  // Missing? See above.

FedlingBleCentral worker_link;  // Add one for each worker.
FedlingLeader<64 * 1024> leader;

// For your own model, include a header from `fedling export JOB --format c`.
const fedling_job job = fedling_waves::job();
const fedling_data rows = fedling_waves::two_of_three<0>();

void setup() {
    Serial.begin(115200);
    // Where other fleets are in range, name the worker: begin("board-1").
    while (!worker_link.begin()) {
        Serial.println("the radio does not start");
        delay(1000);
    }
    leader.log_to(Serial);
    leader.add_link(worker_link);
    leader.train_on(rows);
    leader.begin(job, fleet_key);
}

// Each poll serves the radio and trains for about 2 ms. Anything else here should be as brief.
void loop() {
    const fedling_status status = leader.poll();
    if (status == FEDLING_BUSY) return;

    worker_link.hang_up();
    if (status == FEDLING_OK) {
        fedling_waves::test(leader, Serial);
    } else {
        Serial.println(fedling_status_text(status));
    }
    delay(10000);
}
