"""What we read in the saved states of ale-py 0.12.1."""

import hashlib
import struct
import zlib

_PROCESSOR, _VIDEO_CHIP = b"M6502Low", b"\3\0\0\0TIA"
_FRAME_COMPLETE = 60  # from the processor's name
_FRAME_NUMBERS = slice(8, 16)
# From the video chip's name. The timer chip's fields lie just before it.
_TIMER_READ_AT, _TIMER_WAS_READ, _PADDLES_DRAINED_AT = -16, -12, 219
_FALSE = -1160660270
# A paddle charges within 30,000 cycles, after which it no longer matters when it was drained.
_LONG_AGO = -100_000


def is_between_frames(state: bytes) -> bool:
    """ALE can restore only such states: it does not save that a frame is half drawn."""
    return bool(state[state.index(_PROCESSOR) + _FRAME_COMPLETE] & 1)


def identity(state: bytes) -> bytes:
    """A hash that is equal for states with the same future, at whatever time they were reached.

    It leaves out ALE's frame numbers, and two time stamps that the console cannot read any more.
    """
    kept, video = bytearray(state), state.index(_VIDEO_CHIP)
    kept[_FRAME_NUMBERS] = bytes(8)
    if struct.unpack_from("i", state, video + _TIMER_WAS_READ)[0] == _FALSE:
        struct.pack_into("i", kept, video + _TIMER_READ_AT, 0)
    if struct.unpack_from("i", state, video + _PADDLES_DRAINED_AT)[0] < _LONG_AGO:
        struct.pack_into("i", kept, video + _PADDLES_DRAINED_AT, _LONG_AGO)
    return hashlib.sha256(kept).digest()


def pack(state: bytes, start: bytes) -> bytes:
    """A state as its differences from the game's start: about 400 bytes in place of 7,700."""
    packer = zlib.compressobj(1, memLevel=4, zdict=start)
    return packer.compress(state) + packer.flush()


def unpack(packed: bytes, start: bytes) -> bytes:
    return zlib.decompressobj(zdict=start).decompress(packed)
