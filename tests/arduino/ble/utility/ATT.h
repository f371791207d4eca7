#pragma once

#include <ArduinoBLE.h>
