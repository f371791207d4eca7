// Checks each layer of `fedling export --format mem` against its test vectors, bit for bit.
// Run it in the exported folder:
//
//     iverilog -g2012 -I . -o bench path/to/bench.v && vvp bench
//
// It is a behavioural reference, not a design to synthesise. Its registers are exactly as wide as
// the manifest says, so a sum that overflowed would show as a wrong output.

module fedling_layer #(
    parameter NAME = "", TYPE = "",
    parameter BITS = 8, SUM_BITS = 32, VECTORS = 1, WEIGHTS = 0, CHANNELS = 0,
    parameter IN_H = 1, IN_W = 1, IN_C = 1, OUT_H = 1, OUT_W = 1, OUT_C = 1,
    parameter WINDOW_H = 1, WINDOW_W = 1, STRIDE_H = 1, STRIDE_W = 1, PAD_TOP = 0, PAD_LEFT = 0,
    parameter INPUT_ZERO = 0, OUTPUT_ZERO = 0, LOWEST = 0
);
    localparam INPUTS = IN_H * IN_W * IN_C, OUTPUTS = OUT_H * OUT_W * OUT_C;
    localparam SMALLEST = -(2 ** (BITS - 1)), LARGEST = 2 ** (BITS - 1) - 1;
    localparam MIXES = TYPE == "conv" || TYPE == "dense";

    reg signed [BITS-1:0] inputs[0:VECTORS*INPUTS-1];
    reg signed [BITS-1:0] expected[0:VECTORS*OUTPUTS-1];
    reg signed [BITS-1:0] weights[0:WEIGHTS > 0 ? WEIGHTS - 1 : 0];
    reg signed [SUM_BITS-1:0] biases[0:CHANNELS > 0 ? CHANNELS - 1 : 0];
    reg [15:0] multipliers[0:CHANNELS > 0 ? CHANNELS - 1 : 0];
    reg [5:0] shifts[0:CHANNELS > 0 ? CHANNELS - 1 : 0];

    // Multiplies, shifts with halves rounded up, and saturates.
    function signed [BITS-1:0] rescale(input signed [SUM_BITS-1:0] sum, input integer channel);
        reg signed [SUM_BITS+15:0] value;
        begin
            value = sum * $signed({1'b0, multipliers[channel]});
            value = (((value >>> (shifts[channel] - 1)) + 1) >>> 1) + OUTPUT_ZERO;
            rescale = value < LOWEST ? LOWEST : value > LARGEST ? LARGEST : value;
        end
    endfunction

    function signed [BITS-1:0] output_at(input integer vector, row, column, channel);
        reg signed [SUM_BITS-1:0] sum;
        reg signed [BITS-1:0] value, largest;
        reg signed [63:0] present;
        integer i, j, k, y, x, pixel, tap;
        begin
            sum = MIXES || TYPE == "scale" ? biases[channel] : 0;
            largest = LOWEST;
            present = 0;
            for (i = 0; i < WINDOW_H; i = i + 1) for (j = 0; j < WINDOW_W; j = j + 1) begin
                y = row * STRIDE_H + i - PAD_TOP;
                x = column * STRIDE_W + j - PAD_LEFT;
                if (y >= 0 && y < IN_H && x >= 0 && x < IN_W) begin
                    pixel = vector * INPUTS + (y * IN_W + x) * IN_C;
                    if (MIXES) begin
                        tap = ((channel * WINDOW_H + i) * WINDOW_W + j) * IN_C;
                        for (k = 0; k < IN_C; k = k + 1)
                            sum = sum + (inputs[pixel+k] - INPUT_ZERO) * weights[tap+k];
                    end else begin
                        value = inputs[pixel+channel];
                        sum = sum + (value - INPUT_ZERO) * (TYPE == "scale" ? weights[channel] : 1);
                        if (value > largest) largest = value;
                        present = present + 1;
                    end
                end
            end
            if (TYPE == "max_pool") output_at = largest;
            else if (TYPE == "table") output_at = weights[value-SMALLEST];
            else if (TYPE == "average_pool")
                output_at = rescale(sum * WINDOW_H * WINDOW_W / present, 0);
            else output_at = rescale(sum, channel);
        end
    endfunction

    integer index, place;
    reg signed [BITS-1:0] got;
    initial begin
        $readmemh({NAME, "_input.mem"}, inputs);
        $readmemh({NAME, "_output.mem"}, expected);
        if (WEIGHTS > 0) $readmemh({NAME, "_weights.mem"}, weights);
        if (CHANNELS > 0) begin
            $readmemh({NAME, "_biases.mem"}, biases);
            $readmemh({NAME, "_multipliers.mem"}, multipliers);
            $readmemh({NAME, "_shifts.mem"}, shifts);
        end
        for (index = 0; index < VECTORS * OUTPUTS; index = index + 1) begin
            place = index % OUTPUTS / OUT_C;
            got = output_at(index / OUTPUTS, place / OUT_W, place % OUT_W, index % OUT_C);
            // An unknown value, as from a file that is missing, fails too.
            if ((got == expected[index]) !== 1'b1)
                $fatal(1, "%0s: output %0d is %0d, not %0d", NAME, index, got, expected[index]);
        end
        $display("%0s (%0s): all %0d outputs match", NAME, TYPE, VECTORS * OUTPUTS);
    end
endmodule

module bench;
    // An instance of fedling_layer for each layer.
    `include "layers.vh"
endmodule
