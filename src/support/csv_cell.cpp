#include <fedling/support/csv_cell.hpp>

#include <fedling/support/text.hpp>

namespace fedling {

std::string csv_cell(std::string_view text) {
    std::string plain = printable(text);
    const std::size_t formula = plain.find_first_of("=+-@");
    const bool is_negative_number =
        plain.size() > 1 && plain.find_last_not_of("0123456789.") == 0 && plain[0] == '-';
    if (!is_negative_number && formula != std::string::npos &&
        formula == plain.find_first_not_of(' ')) {
        plain.insert(0, 1, '\'');
    }
    if (plain.find_first_of(",;\" ") == std::string::npos) return plain;
    std::string cell = "\"";
    for (const char letter : plain) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

}  // namespace fedling
