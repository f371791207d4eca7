/* The GATT service that carries a port's packets over Bluetooth Low Energy. See docs/ble.md. */
#pragma once

#define FEDLING_GATT_SERVICE "fed10001-7c5b-4e8a-9d36-52a1b04c6e9f"
/* The central writes packets here, without response. */
#define FEDLING_GATT_WRITE "fed10002-7c5b-4e8a-9d36-52a1b04c6e9f"
/* The peripheral sends packets as notifications of this. */
#define FEDLING_GATT_NOTIFY "fed10003-7c5b-4e8a-9d36-52a1b04c6e9f"

/* What one radio packet holds. BlueZ 5.66 also loses the very longest writes that its MTU allows.
 */
#define FEDLING_GATT_PACKET_BYTES 244
/* A packet is at most the MTU less this. */
#define FEDLING_GATT_HEADER_BYTES 3
/* The most of a name that fits a scan response. */
#define FEDLING_GATT_NAME_BYTES 29
