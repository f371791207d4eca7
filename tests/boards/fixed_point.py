"""The digits CNN at 8 bits on an emulated Cortex-M0, which has no FPU."""

import re

from rig import M0, ROOT, Bench, build, fedling, require, run

JOB = ROOT / "examples/jobs/digits.json"

MAIN = """
#include "console.h"
#include "model.h"
#include "rows.h"

static FEDLING_MEMORY(memory, model_memory_bytes);

int main(void) {
    board_start();
    size_t correct = 0;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        int32_t pixels[model_input_count];
        int16_t outputs[model_output_count];
        for (uint32_t index = 0; index < model_input_count; ++index) {
            pixels[index] = rows.bytes[row * model_input_count + index];
        }
        if (fedling_fixed_predict(&model, pixels, model_input_count, outputs,
                                  model_output_count, memory, sizeof memory)) return 1;
        correct += fedling_fixed_class_of(&model, outputs) == rows.labels[row];
    }
    print_figure("rows", rows.rows);
    print_figure("correct", correct);
    print_ram();
    return fedling_fixed_check(&model) != FEDLING_OK;
}
"""

require(M0)
with Bench() as bench:
    trained = bench.folder / "run"
    fedling(
        "train", JOB, "--set", "training.epochs=3", "--out", trained, "--threads", "1"
    )
    folder = bench.headers("fixed", rows=[JOB, "--test"])
    on_pc = fedling(
        "export", trained, "--format", "c", "--bits", "8", "--out", folder / "model.h"
    )
    (folder / "main.c").write_text(MAIN)
    [image] = build(M0, folder)
    figures = bench.start("board", [*M0.runner, image]).finish()
    assert f"{figures['correct'] / figures['rows']:.2%} at 8 bits" in on_pc, on_pc
    symbols = run("arm-none-eabi-nm", image)
    assert "fedling_fixed_predict" in symbols
    assert not re.findall(r"__aeabi_(?:[fd]\w+|\w+2[fd])\b", symbols), (
        "it has float routines"
    )
    print(run("arm-none-eabi-size", image))
