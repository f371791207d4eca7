#pragma once

#include <array>
#include <string_view>

#include <fedling/swarm/node.hpp>

namespace fedling::swarm::pictures {

/// Five rows, with a space between them and a # for each lit LED.
consteval Screen draw(std::string_view rows) {
    Screen screen = 0;
    unsigned row = 0;
    unsigned column = 0;
    for (const char dot : rows) {
        if (dot == '#') screen |= Screen{1} << (5 * row + column);
        column = dot == ' ' ? 0 : column + 1;
        if (dot == ' ') ++row;
    }
    return screen;
}

/// Three LEDs wide, which leaves room for Z's bar.
inline constexpr std::array digits{draw("### #.# #.# #.# ###"), draw(".#. ##. .#. .#. ###"),
                                   draw("### ..# ### #.. ###"), draw("### ..# ### ..# ###"),
                                   draw("#.# #.# ### ..# ..#"), draw("### #.. ### ..# ###"),
                                   draw("### #.. ### #.# ###"), draw("### ..# ..# ..# ..#"),
                                   draw("### #.# ### #.# ###"), draw("### #.# ### ..# ###")};
inline constexpr Screen below_zero = draw("... ... ### ... ...");
inline constexpr Screen above_nine = draw("... .#. ### .#. ...");
inline constexpr Screen bar = draw("....# ....# ....# ....# ....#");

/// By role. They are wider than digits, so that B is no 8 and Z no 2.
inline constexpr std::array letters{
    draw(".###. #...# ##### #...# #...#"), draw("####. #...# ####. #...# ####."),
    draw("##### ...#. ..#.. .#... #####"), draw(".#### #.... #.... #.... .####"),
    draw("####. #...# #...# #...# ####."), draw("##### #.... ####. #.... #####"),
    draw("##### #.... ####. #.... #...."), draw("#...# ##.## #.#.# #...# #...#")};

/// An L, and a dot for each lesson so far.
inline constexpr std::array<Screen, lesson_count> lessons{draw("#...# #.... #.... #.... ###.."),
                                                          draw("#...# #.... #...# #.... ###.."),
                                                          draw("#...# #.... #...# #.... ###.#")};

inline constexpr Screen cross = draw("#...# .#.#. ..#.. .#.#. #...#");
inline constexpr Screen tick = draw("..... ....# ...#. #.#.. .#...");
inline constexpr Screen question = draw(".###. #...# ..##. ..... ..#..");
inline constexpr Screen smile = draw(".#.#. .#.#. ..... #...# .###.");
inline constexpr Screen up = draw("..#.. .###. #.#.# ..#.. ..#..");
inline constexpr Screen down = draw("..#.. ..#.. #.#.# .###. ..#..");
inline constexpr Screen asleep = draw("..... ##.## ..... .###. .....");

/// A digit in the middle of the screen.
constexpr Screen centred(std::size_t digit) noexcept {
    return digits[digit] << 1;
}

/// A whole number, or a sign if it has no single digit.
constexpr Screen number(float value) noexcept {
    if (value >= 10) return above_nine;
    return value >= 0 ? digits[static_cast<std::size_t>(value)] : below_zero;
}

/// Fills up from the bottom, LED by LED, as `value` goes from -1 to 1.
constexpr Screen level(float value) noexcept {
    constexpr Screen all = (Screen{1} << 25) - 1;
    const unsigned dark = value > -1 && value <= 1 ? static_cast<unsigned>(12.5F - 12 * value) : 24;
    return all >> dark << dark;
}

}  // namespace fedling::swarm::pictures
