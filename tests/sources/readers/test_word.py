"""What Word shows that is not plain text in its file: symbols, forms, equations, styles and inner tables."""

import pytest
from support.documents import edited, word

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import as_markdown, as_page

SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def line(*pieces, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(p if p[0] == '<' else run(p) for p in pieces)}</w:p>"


def read(*pieces, look="", styles=""):
    return as_page(word(line(*pieces, look=look), styles=styles))


def sym(code, font="Symbol"):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def field(code, form="", result=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
        f'<w:r><w:instrText>{code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>'
        f'{run(result)}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ([sym("F02D"), "80 ", sym("F0B0"), "C"], "−80 °C"),
        (["50 ", sym("F06D"), "g"], "50 μg"),
        (["54", sym("00B1"), "8"], "54±8"),
        ([sym("F0A3"), sym("F0B3"), sym("F0BB"), sym("F0D6"), sym("F0E5"), sym("F07E")], "≤≥≈√∑∼"),
        (["20 ", run("m", SYMBOL), "m"], "20 μm"),
        (["3", run("\uf0b4", SYMBOL), "4"], "3×4"),
        ([run("5 \uf06dm", '<w:rFonts w:hAnsi="Symbol"/>')], "5 μm"),
        (["12", field('SYMBOL 177 \\f "Symbol" \\s 10'), "3"], "12±3"),
        ([sym("F0FE", "Wingdings"), " Paid"], "☑ Paid"),
        ([sym("2212", "Arial"), "4"], "−4"),
    ],
)
def test_a_symbol_reads_as_it_is_shown(pieces, text):
    page = read(*pieces)
    assert (page.text, page.reason) == (text, "")


@pytest.mark.parametrize("piece", [sym("F041", "Bookshelf 7"), run("q", '<w:rFonts w:ascii="Webdings"/>')])
def test_an_unknown_symbol_keeps_digits_apart_and_is_named(piece):
    page = read("12", piece, "3")
    assert page.text == "12\ufffd3"
    assert "symbols are not known" in page.reason


def test_old_form_fields_show_their_state():
    ticked = field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')
    cleared = field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')
    assert read("Passed:", ticked, "Yes", cleared, "No").text == "Passed: ☒ Yes ☐ No"
    entries = '<w:listEntry w:val="12"/><w:listEntry w:val="24"/>'
    chosen = field("FORMDROPDOWN", f'<w:ddList><w:result w:val="1"/>{entries}</w:ddList>', "24")
    first = field("FORMDROPDOWN", f"<w:ddList>{entries}</w:ddList>")
    assert read(chosen, " or ", first, " or ", field("FORMTEXT", result="36")).text == "24 or 12 or 36"


def math(name, *content, **parts):
    inner = [*content, *(math(part, each) for part, each in parts.items())]
    held = "".join(each if each[:1] == "<" else f"<m:r><m:t>{each}</m:t></m:r>" for each in inner)
    return f"<m:{name}>{held}</m:{name}>"


HALF = math("f", num="1", den="2")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (["2", HALF], "2 1/2"),
        ([HALF, HALF, "3"], "1/2 1/2 3"),
        ([math("f", num="a+b", den="2c")], "(a+b)/(2c)"),
        ([math("rad", deg="3", e="27")], "∛27"),
        (["2", math("rad", deg="", e="x+1")], "2√(x+1)"),
        ([math("rad", deg="5", e="32")], "root(5, 32)"),
        (["3", math("d", e="1+2")], "3(1+2)"),
        ([math("d", '<m:dPr><m:begChr m:val="["/></m:dPr>', math("e", "1"), math("e", "2"))], "[1|2)"),
        (
            [math("nary", '<m:naryPr><m:chr m:val="∑"/></m:naryPr>', sub="i=1", sup="9", e="2i")],
            "∑_(i=1)^9 2i",
        ),
        ([math("sSup", e="10", sup="-6"), "=", math("sSub", e="x", sub="1"), "2"], "10^-6=x_1 2"),
        ([math("m", math("mr", math("e", "1"), math("e", "2")), math("mr", e="3"))], "1, 2; 3"),
    ],
)
def test_an_equation_keeps_its_structure(content, text):
    assert read("It is ", math("oMath", *content), ".").text == f"It is {text}."


def test_an_equation_does_not_join_the_digits_before_it():
    assert read("2", math("oMath", HALF)).text == "2 1/2"


def test_text_that_is_lifted_above_its_line_is_raised():
    lifted = '<w:position w:val="6"/>'
    assert read("It has 240", run("1", lifted), " beds.").text == "It has 240 beds."
    assert read("4 × 10", run("6", lifted)).text == "4 × 10⁶"
    assert read(run("240", lifted)).text == "240"
    assert read("It has ", run("240", '<w:position w:val="1"/>')).text == "It has 240"


def test_styles_hide_text_and_set_its_font():
    styles = (
        '<w:style w:styleId="Hidden"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Draft"><w:basedOn w:val="Hidden"/></w:style>'
        f'<w:style w:styleId="Greek"><w:basedOn w:val="Greek"/><w:rPr>{SYMBOL}</w:rPr></w:style>'
    )
    draft, greek = '<w:rStyle w:val="Draft"/>', '<w:rStyle w:val="Greek"/>'
    assert read("5", run("9", draft), run(" m", greek), "g", styles=styles).text == "5 μg"
    shown = run("Shown", '<w:vanish w:val="0"/>')
    assert read("Unseen", shown, look='<w:pStyle w:val="Draft"/>', styles=styles).text == "Shown"


@pytest.mark.parametrize(
    ("block", "said"),
    [
        ('<w:altChunk r:id="r9"/>', "inserted in it was not read; open it in Word"),
        (line('<w:r><w:object><o:OLEObject xmlns:o="urn:o"/></w:object></w:r>'), "embedded in it"),
    ],
)
def test_a_part_that_is_not_read_is_named(block, said):
    assert said in as_page(word("Text.", block)).reason
    assert said in as_markdown(word("Text.", block)).warning
    with pytest.raises(Unreadable, match=said):
        as_page(word(block))


def test_a_skipped_level_of_numbering_is_counted():
    def heading(depth, text):
        listed = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>'
        return line(text, look=f'<w:pStyle w:val="Heading{depth + 1}"/>{listed}')

    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:lvlText w:val="{text}"/></w:lvl>'
        for n, text in ((1, "%1.%2"), (2, "%1.%2.%3"))
    )
    data = word(heading(0, "A"), heading(2, "B"), heading(1, "C"))
    data = edited(data, {"word/numbering.xml": ("</w:abstractNum>", f"{levels}</w:abstractNum>")})
    assert as_page(data).text == "1. A\n1.1.1 B\n1.2 C"


SHIFTS = [["Day", 9], ["Night", 4]]


def test_an_inner_table_follows_the_outer_one_which_keeps_its_rows():
    page = as_page(word([["Depot", "Vans", "Shifts"], ["Leeds", 41, "day only"], ["York", 17, SHIFTS]]))
    outer, inner = "Depot | Vans | Shifts\nLeeds | 41 | day only\nYork | 17 | ", "Day | 9\nNight | 4"
    assert page.text == f"{outer}\nYork, Shifts\n{inner}"
    assert [page.text[table.start : table.end] for table in page.tables] == [outer, inner]


@pytest.mark.parametrize("frame", [[["Rota", SHIFTS]], [["Rota"], [SHIFTS]]])
def test_a_table_that_only_frames_another_gives_its_content(frame):
    assert as_page(word(frame)).text == "Rota\nDay | 9\nNight | 4"
