// A worker on a serial line. It never sees a ramp, and knows one only if another board has.
//
// With a PC as the leader, over USB:
//     fedling leader examples/jobs/waves.json --connect serial:///dev/ttyACM0 --out runs/waves
// With a board that runs SerialLeader: change `Serial` to `Serial1` in the link below, cross the
// two boards' TX and RX, and join their grounds.

#include <Fedling.h>
#include <FedlingWaves.h>

FedlingSerialLink leader_link(Serial);
FedlingWorker<64 * 1024> worker;

// For your own sensor, fill in a fedling_data with a `read` function. For rows in flash, include
// a header from `fedling export-data`.
const fedling_data rows = fedling_waves::two_of_three<1>();

void setup() {
    Serial.begin(115200);
    Serial1.begin(115200);
    worker.log_to(Serial);
    worker.begin(leader_link, rows, "board-1");  // Each board needs a name of its own.
}

void loop() {
    const fedling_status status = worker.poll();
    if (status == FEDLING_BUSY) return;

    if (status == FEDLING_OK) {
        fedling_waves::test(worker, Serial);
    } else {
        Serial.println(fedling_status_text(status));
    }
    delay(10000);
    worker.rejoin();
}
