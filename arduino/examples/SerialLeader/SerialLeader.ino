// A leader that trains too, with a board that runs SerialWorker on Serial1, and no PC. It never
// sees a triangle, and learns to know one from the other board.

#include <Fedling.h>
#include <FedlingWaves.h>

FedlingSerialLink worker_link(Serial1);
FedlingLeader<64 * 1024> leader;

// For your own model, include a header from `fedling export JOB --format c`.
const fedling_job job = fedling_waves::job();
const fedling_data rows = fedling_waves::two_of_three<0>();

void setup() {
    Serial.begin(115200);
    Serial1.begin(115200);
    leader.log_to(Serial);
    leader.add_link(worker_link);
    leader.train_on(rows);
    leader.begin(job);
}

void loop() {
    const fedling_status status = leader.poll();
    if (status == FEDLING_BUSY) return;

    if (status == FEDLING_OK) {
        fedling_waves::test(leader, Serial);
    } else {
        Serial.println(fedling_status_text(status));
    }
    delay(10000);
}
