"""The compiled loops of the incremental encoder.

None uses fast math: every sum is taken in the order written here.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

UNKNOWN = -1
_PADDING = 0  # the entry whose output stays zero
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
Floats = NDArray[np.float32]


class Layer(NamedTuple):
    """A grid of cells, and a hash table of the distinct outputs that they have had."""

    entries: NDArray[np.int32]  # for each cell, its row in `keys` and `outputs`
    changed: NDArray[np.bool_]  # for each cell, whether this frame changed its entry
    slots: NDArray[np.int32]  # entries by hash, with linear probing; 0 is free
    keys: NDArray[np.int32]
    outputs: Floats
    used: NDArray[np.int64]  # one number: the rows taken


@njit(cache=True, inline="always")
def _find_or_add(
    slots: NDArray[np.int32], keys: NDArray[np.int32], used: NDArray[np.int64]
) -> tuple[int, bool]:
    """The entry for the key that lies in the first free row, and whether it is new."""
    fresh, length = used[0], keys.shape[1]
    mixed = np.uint64(0)
    for part in range(length):
        mixed = (mixed + np.uint64(keys[fresh, part])) * _HASH_FACTOR
        mixed ^= mixed >> np.uint64(32)
    slot = np.int64(mixed >> np.uint64(1)) & (len(slots) - 1)
    while slots[slot]:
        differences = 0
        for part in range(length):
            differences |= keys[slots[slot], part] ^ keys[fresh, part]
        if not differences:
            break
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot]:
        slots[slot] = fresh
        used[0] += 1
    return slots[slot], slots[slot] == fresh


@njit(cache=True)
def _add_product(total: Floats, inputs: Floats, weights: Floats) -> None:
    """total += inputs @ weights. About half of the inputs are zero, after ReLU."""
    for row in range(len(inputs)):
        value = inputs[row]
        if value != 0:
            for column in range(len(total)):
                total[column] += value * weights[row, column]


@njit(cache=True)
def read_pixels(frame: NDArray[np.uint8], last_frame: NDArray[np.uint8], layer: Layer) -> None:
    """Give each pixel the entry of its colour."""
    entries, changed, slots, keys, outputs, used = layer
    height, width, channels = frame.shape
    rows, last_rows = frame.reshape(height, -1), last_frame.reshape(height, -1)
    emptied = entries[0, 0] == UNKNOWN
    changed[:] = False
    for y in range(height):
        differences = np.uint8(emptied)
        for place in range(width * channels):
            differences |= rows[y, place] ^ last_rows[y, place]
        if not differences:
            continue
        for x in range(width):
            colour = last_colour = 0
            for channel in range(channels):
                colour = colour << 8 | frame[y, x, channel]
                last_colour = last_colour << 8 | last_frame[y, x, channel]
                last_frame[y, x, channel] = frame[y, x, channel]
            if colour == last_colour and not emptied:
                continue
            keys[used[0], 0] = colour
            entry, is_new = _find_or_add(slots, keys, used)
            if is_new:
                for channel in range(channels):
                    outputs[entry, channel] = frame[y, x, channel] / 255
            entries[y, x], changed[y, x] = entry, True


@njit(cache=True)
def _mark_readers(
    changed_below: NDArray[np.bool_], stale: NDArray[np.bool_], size: int, stride: int, padding: int
) -> None:
    """Mark the cells whose windows hold a changed cell."""
    side_below, side = len(changed_below), len(stale)
    stale[:] = False
    for y in range(side_below):
        any_changed = False
        for x in range(side_below):
            any_changed |= changed_below[y, x]
        if not any_changed:
            continue
        top, bottom = max((y + padding - size) // stride + 1, 0), (y + padding) // stride
        for x in range(side_below):
            if changed_below[y, x]:
                left, right = max((x + padding - size) // stride + 1, 0), (x + padding) // stride
                for row in range(top, min(bottom + 1, side)):
                    for column in range(left, min(right + 1, side)):
                        stale[row, column] = True


@njit(cache=True)
def convolve(
    earlier: Layer,
    below: Layer,
    layer: Layer,
    weights: Floats,
    bias: Floats,
    stride: int,
    padding: int,
    skip: bool,
) -> None:
    """Bring `layer` up to date with `below`; with `skip`, add `earlier`, the layer under that.

    The key leaves `earlier` out: the entry in the middle of the window already implies it.
    """
    entries, changed, slots, keys, outputs, used = layer
    entries_below, inputs = below.entries, below.outputs
    size, side, side_below = round(len(weights) ** 0.5), len(entries), len(entries_below)
    _mark_readers(below.changed, changed, size, stride, padding)
    if entries[0, 0] == UNKNOWN:
        changed[:] = True
    for y in range(side):
        for x in range(side):
            if not changed[y, x]:
                continue
            fresh = used[0]
            for down in range(size):
                for across in range(size):
                    row, column = y * stride - padding + down, x * stride - padding + across
                    inside = 0 <= row < side_below and 0 <= column < side_below
                    part = entries_below[row, column] if inside else _PADDING
                    keys[fresh, down * size + across] = part
            entry, is_new = _find_or_add(slots, keys, used)
            if is_new:
                total = bias.copy()
                for cell in range(len(weights)):
                    _add_product(total, inputs[keys[entry, cell]], weights[cell])
                if skip:
                    total += earlier.outputs[earlier.entries[y, x]]
                for channel in range(len(total)):
                    outputs[entry, channel] = max(total[channel], 0)
            entries[y, x], changed[y, x] = entry, entry != entries[y, x]


@njit(cache=True)
def project(below: Layer, layer: Layer, weights: Floats, bias: Floats, row_sums: Floats) -> Floats:
    """The dense layer. Its table holds what one entry of `below`, in one place, adds to it."""
    entries, _, slots, keys, outputs, used = layer
    entries_below, changed_below = below.entries, below.changed
    side = len(entries)
    latent = bias.copy()
    for y in range(side):
        row_changed = False
        for x in range(side):
            if changed_below[y, x] or entries[y, x] == UNKNOWN:
                keys[used[0], 0], keys[used[0], 1] = y * side + x, entries_below[y, x]
                entry, is_new = _find_or_add(slots, keys, used)
                if is_new:
                    outputs[entry] = 0
                    inputs = below.outputs[entries_below[y, x]]
                    _add_product(outputs[entry], inputs, weights[y * side + x])
                entries[y, x], row_changed = entry, True
        if row_changed:
            row_sums[y] = 0
            for x in range(side):
                share = entries[y, x]
                for unit in range(len(latent)):
                    row_sums[y, unit] += outputs[share, unit]
        for unit in range(len(latent)):
            latent[unit] += row_sums[y, unit]
    return latent
