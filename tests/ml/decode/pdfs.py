"""Writes PDFs object by object, so that a test can put in exactly one oddity."""

import hashlib
import zlib

from tests.ml.decode.scans import encoded

_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
_FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"


def image(pixels, extra="", jpeg=True):
    """An image object: its dictionary's entries, and its stream."""
    space = "DeviceGray" if pixels.ndim == 2 else "DeviceRGB"
    entries = (
        f"/Subtype /Image /Width {pixels.shape[1]} /Height {pixels.shape[0]} /BitsPerComponent 8 "
        f"/ColorSpace /{space} /Filter /{'DCTDecode' if jpeg else 'FlateDecode'} {extra}"
    )
    return entries, encoded(pixels, "JPEG", quality=95) if jpeg else zlib.compress(pixels.tobytes())


def pdf(*images, size=(240, 320), draw=None, page="", catalog="", more=(), password=None):
    """A page for each image, which fills it unless `draw` says otherwise.

    The objects of `more` are numbered from 4.
    """
    draw = draw or f"q {size[0]} 0 0 {size[1]} 0 0 cm /Scan Do Q"
    first = 4 + len(more)
    kids = " ".join(f"{first + 2 * i} 0 R" for i in range(len(images)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Count {len(images)} /Kids [{kids}] >>",
        ("", draw.encode()),
        *more,
    ]
    for each in images:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Contents 3 0 R "
            f"/Resources << /XObject << /Scan {len(objects) + 2} 0 R >> /Font << /F {_FONT} >> >> "
            f"{page} >>",
            each,
        ]
    return _serialise(objects, password)


def _serialise(objects, password):
    key, trailer = _encryption(password) if password is not None else (None, "")
    out, offsets = bytearray(b"%PDF-1.5\n"), []
    for number, content in enumerate(objects, 1):
        offsets.append(len(out))
        out += f"{number} 0 obj\n".encode()
        if isinstance(content, str):
            out += content.encode()
        else:
            entries, data = content
            if key:
                data = _rc4(hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10], data)
            out += f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"
        out += b"\nendobj\n"
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    end = (
        f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}trailer\n"
        f"<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(out)}\n%%EOF\n"
    )
    return bytes(out) + end.encode()


def _encryption(password):
    """The standard security handler at revision 2: the file's key, and the trailer's entries."""
    owner, identity = b"o" * 32, b"i" * 16
    padded = (password.encode() + _PADDING)[:32]
    key = hashlib.md5(padded + owner + b"\xfc\xff\xff\xff" + identity).digest()[:5]
    return key, (
        f"/ID [<{identity.hex()}> <{identity.hex()}>] /Encrypt << /Filter /Standard /V 1 /R 2 "
        f"/P -4 /O <{owner.hex()}> /U <{_rc4(key, _PADDING).hex()}> >>"
    )


def _rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, j = bytearray(), 0
    for n, byte in enumerate(data, 1):
        i = n % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)
