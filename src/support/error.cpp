#include <fedling/support/error.hpp>

#include <utility>

#include <fedling/support/text.hpp>

namespace fedling {
namespace {

std::string message_of(const Diagnosis& diagnosis) {
    std::string message;
    if (!diagnosis.file.empty()) message += printable(diagnosis.file) + ": ";
    if (!diagnosis.place.empty()) message += printable(diagnosis.place) + ": ";
    message += printable(diagnosis.cause);
    if (!diagnosis.fix.empty()) message += "\n  fix: " + printable(diagnosis.fix);
    return message;
}

}  // namespace

Error::Error(Diagnosis diagnosis)
    : std::runtime_error(message_of(diagnosis)), diagnosis_(std::move(diagnosis)) {}

}  // namespace fedling
