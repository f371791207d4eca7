/* What a board supplies: a link, the time, entropy and, if it likes, storage. */
#pragma once

#include <fedling/c_api/model.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

/* A serial line or a packet radio. Either may lose, damage, repeat or reorder what it carries.
 * No callback should wait for long. */
typedef struct fedling_port {
    void* context;
    /* Returns the bytes taken, which for a packet are all or none. The rest are offered again. */
    size_t (*send)(void* context, const uint8_t* bytes, size_t size);
    /* Returns the size of one packet or, on a line, of as much as has come; 0 if nothing has. */
    size_t (*receive)(void* context, uint8_t* buffer, size_t capacity);
    /* Optional, for connections that come and go. Returns 0 while there is none. Otherwise it
     * returns the largest packet that this one carries or, on a line, 1. Any change starts the
     * link afresh, and transfers go on from where they were. */
    size_t (*connection)(void* context);

    uint16_t packet_bytes; /* The largest packet of any connection, from 20; 0 for a line. */
    /* What the board can hold between two polls, such as a UART's 64 bytes. The peer sends no more
     * at once. 0 for no limit. */
    uint16_t buffer_bytes;
    /* These trade memory for speed. */
    uint16_t window_packets; /* Under way in each direction, up to 32; 0 for 4. */
    uint16_t record_bytes;   /* Encrypted at a time, from 128; 0 for 512. */
} fedling_port;

#define FEDLING_STORAGE_BLOCK_BYTES 32

/* Two areas of memory-mapped flash. They are written in turn, so that a power cut at any moment
 * leaves the last whole model. */
typedef struct fedling_storage {
    void* context;
    const uint8_t* slots[2]; /* Aligned to a block. */
    size_t slot_bytes;
    /* Makes the first `size` bytes of a slot writable. */
    bool (*erase)(void* context, const uint8_t* slot, size_t size);
    /* Writes one aligned block, once after each erase. */
    bool (*write)(void* context, const uint8_t* address, const uint8_t* block);
} fedling_storage;

/* Points `model` at the newest whole model in `storage`. It stays valid until the second save
 * from now. `round`, which may be NULL, receives the number of rounds that trained it. */
FEDLING_API fedling_status fedling_stored_model(const fedling_storage* storage,
                                                fedling_model* model, uint32_t* round);

typedef enum fedling_event_type {
    FEDLING_EVENT_JOINED,  /* `worker` has joined. */
    FEDLING_EVENT_ROUND,   /* The worker has trained for `round`, or the leader has finished it. */
    FEDLING_EVENT_PROBLEM, /* `status` says what, and `worker` with whom. The run may go on. */
    FEDLING_EVENT_FINISHED /* The model is final. */
} fedling_event_type;

typedef struct fedling_event {
    fedling_event_type type;
    fedling_status status;
    const char* worker; /* Perhaps empty. */
    uint32_t round;
    uint32_t rounds;
    fedling_score score; /* On the training rows. */
} fedling_event;

typedef struct fedling_board {
    void* context;
    uint32_t (*milliseconds)(void* context); /* Since any moment. It may wrap. */
    /* Fills `bytes` from a hardware generator, or returns false. A key requires it. */
    bool (*entropy)(void* context, uint8_t* bytes, size_t size);
    /* Optional. It may ask for the model and predict, but may not poll. */
    void (*on_event)(void* context, const fedling_event* event);
    const fedling_storage* storage; /* Optional. */
    uint32_t save_every;            /* Rounds between saves, to spare the flash; 0 for 1. */
} fedling_board;

/* Firmware that never names `fedling_noise` links without the cryptography. */
struct fedling_cipher;
FEDLING_API const struct fedling_cipher fedling_noise;

/* A worker's key, or the fleet's for a leader. `fedling export KEY` writes one. */
typedef struct fedling_key {
    const struct fedling_cipher* cipher; /* &fedling_noise */
    const char* name;                    /* NULL for a fleet. */
    uint8_t secret[32];
    const char* const* revoked; /* A fleet's revoked names. */
    uint32_t revoked_count;
} fedling_key;

/* NOLINTEND(modernize-use-using, performance-enum-size) */
