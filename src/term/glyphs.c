#include "percore/term/glyphs.h"

#include "percore/base/number.h"

const struct glyphs unicode_glyphs = {
    .unicode = true,
    .frame = L"─│╭╮╰╯┤",
    .levels = L"▁▂▃▄▅▆▇",
    .shades = L"·░░░▒▒▒▓▓▓██",
    .bar = L'━',
    .half_bar = L'╸',
    .bar_track = L'─',
    .ellipsis = L'…',
    .target = L'◆',
    .pointer = L'▲',
    .separator = " · ",
    .cursor = "▸",
    .selected = "●",
    .descending = "▼",
    .ascending = "▲",
    .before = "◂",
    .after = "▸",
    .live = "●",
    .paused = "■",
    .finding = "▲",
    .shared = "·",
    .micro = "µ",
    .change = "Δ",
    .refused = "×",
};

const struct glyphs ascii_glyphs = {
    .frame = L"-|+++++",
    .levels = L"_.:-=+*#",
    .shades = L".:::+++***##",
    .bar = L'|',
    .half_bar = L':',
    .bar_track = L' ',
    .ellipsis = L'>',
    .target = L'@',
    .pointer = L'^',
    .separator = " | ",
    .cursor = ">",
    .selected = "*",
    .descending = "v",
    .ascending = "^",
    .before = "<",
    .after = ">",
    .live = "*",
    .paused = "=",
    .finding = "!",
    .shared = "\"",
    .micro = "u",
    .change = "+/-",
    .refused = "x",
};

wchar_t glyph_for(const wchar_t *ramp, double fraction)
{
    const int count = (int)wcslen(ramp);

    return ramp[clamp((int)(fraction * count), 0, count - 1)];
}
