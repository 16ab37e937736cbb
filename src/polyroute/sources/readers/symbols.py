"""Fonts that draw signs in the place of letters: in Symbol, `m` is μ."""

UNKNOWN = "\ufffd"
# Adobe's encoding of Symbol, from 0x20 and from 0xA0. The pieces of tall brackets are left unknown.
_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_SYMBOL = dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0)) | {0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS = dict(zip(b"Jlno\xa7\xa8\xdf\xe0\xfb\xfc\xfd\xfe", "☺●■□▪☐←→✗✓☒☑", strict=True))
FONTS: dict[str, dict[int, str]] = {"symbol": _SYMBOL, "wingdings": _WINGDINGS}
FONTS |= {name: {} for name in ("wingdings 2", "wingdings 3", "webdings", "zapfdingbats", "mt extra")}


def sign(character: str, font: str) -> str:
    """Office writes a sign by its code, or by that code in the private range from U+F000."""
    page, code = divmod(ord(character), 0x100)
    if font.lower() not in FONTS or page not in (0, 0xF0) or character.isspace():
        return character
    return FONTS[font.lower()].get(code, UNKNOWN)
