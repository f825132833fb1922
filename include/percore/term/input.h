/* Describes key presses and mouse clicks, so that other layers need not include curses. */
#pragma once

#include <stdint.h>

#define CONTROL(letter) ((letter)&0x1f)

/* A key is a character or one of these. */
enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_UP = 0x110000, /* above all characters */
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_BACKSPACE,
    PRESS_DELETE,
    PRESS_F1,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
    PRESS_CLICK,
    PRESS_RIGHT_CLICK,
    PRESS_NOTHING, /* a resize or an unknown key, which only calls for a new frame */
};

struct input {
    uint32_t key;
    int x, y; /* of a click */
};
