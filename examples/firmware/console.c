#include "console.h"

static void print_number(size_t value) {
    char digits[21] = {0};
    char* first = &digits[sizeof digits - 1];
    do *--first = (char)('0' + value % 10);
    while ((value /= 10) != 0);
    board_print(first);
}

static void print_share(const char* before, size_t part, size_t whole, const char* after) {
    board_print(before);
    print_number(part);
    board_print(" of ");
    print_number(whole);
    board_print(after);
}

void print_figure(const char* name, size_t value) {
    board_print(name);
    board_print(": ");
    print_number(value);
    board_print("\n");
}

void print_status(fedling_status status) {
    board_print(fedling_status_text(status));
    board_print("\n");
}

void print_event(void* context, const fedling_event* event) {
    board_print(event->worker);
    if (*event->worker != '\0') board_print(": ");
    switch (event->type) {
        case FEDLING_EVENT_JOINED: board_print("joined\n"); break;
        case FEDLING_EVENT_PROBLEM: print_status(event->status); break;
        case FEDLING_EVENT_FINISHED: board_print("finished\n"); break;
        case FEDLING_EVENT_ROUND:
            print_share("round ", event->round, event->rounds, ", ");
            print_share("", event->score.correct, event->score.samples, " right\n");
            break;
    }
}

void print_ram(void) {
    const size_t stack_bytes = board_stack_bytes();
    print_figure("static bytes", board_static_bytes());
    print_figure("stack bytes", stack_bytes);
}

void print_stored_model(const fedling_data* test_rows, void* memory, size_t memory_bytes) {
    fedling_model model;
    uint32_t round;
    if (fedling_stored_model(board_storage(), &model, &round) != FEDLING_OK) return;
    print_figure("stored round", round);
    if (test_rows == NULL) return;

    fedling_predictor* predictor;
    fedling_score score;
    fedling_status status = fedling_predictor_init(&predictor, &model, memory, memory_bytes);
    /* Unlike a cross-entropy, this loss suits any last layer. */
    if (!status)
        status = fedling_evaluate(predictor, test_rows, FEDLING_MEAN_SQUARED_ERROR, &score);
    if (status) {
        print_status(status);
        return;
    }
    print_figure("test rows", score.samples);
    print_figure("test rows right", score.correct);
}
