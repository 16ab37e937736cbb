"""What python-docx lacks: Word's own footnotes, and text that runs from the right."""

import re
from collections.abc import Callable
from typing import Any

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.parts.story import StoryPart
from docx.shared import Pt
from docx.text.paragraph import Paragraph
from docx.text.run import Run

_SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{id}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for id, kind in ((-1, "separator"), (0, "continuationSeparator"))
)
_FROM_THE_RIGHT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LETTER = re.compile(r"[^\W\d_]")
_AFTER_BIDI = ("w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:outlineLvl", "w:rPr", "w:sectPr")


def element(tag: str, **attributes: str) -> Any:
    return OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()})


class Footnotes:
    def __init__(self, document: Document) -> None:
        self.root: Any = parse_xml(f"<w:footnotes {nsdecls('w', 'r')}>{_SEPARATORS}</w:footnotes>")
        self.part = StoryPart(
            PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, self.root, document.part.package
        )
        document.part.relate_to(self.part, RELATIONSHIP_TYPE.FOOTNOTES)
        settings = element("w:footnotePr")
        settings.extend([element("w:footnote", id="-1"), element("w:footnote", id="0")])
        document.settings.element.xpath("w:compat")[0].addprevious(settings)
        style = document.styles.add_style("footnote text", WD_STYLE_TYPE.PARAGRAPH, builtin=True)
        style.base_style, style.font.size = document.styles["Normal"], Pt(8.5)
        style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(1), 1
        mark = document.styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER, builtin=True)
        mark.font.superscript = True
        self._numbers: dict[object, int] = {}

    def refer(self, paragraph: Paragraph, key: object, write: Callable[[Paragraph], object]) -> None:
        """A note that is there already gets a cross-reference, which Word keeps in step."""
        is_new, run = key not in self._numbers, paragraph.add_run(style="footnote reference")
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        name = f"_Ref{900_000_000 + number}"
        if not is_new:
            run.text, field = str(number), element("w:fldSimple", instr=rf" NOTEREF {name} \f \h ")
            run._r.addprevious(field)
            field.append(run._r)
            return
        run._r.append(element("w:footnoteReference", id=str(number)))
        run._r.addprevious(element("w:bookmarkStart", id=str(number), name=name))
        run._r.addnext(element("w:bookmarkEnd", id=str(number)))
        self.root.append(note := element("w:footnote", id=str(number)))
        note.append(element("w:p"))
        own = Paragraph(note[0], self)
        own.style = "footnote text"
        own.add_run(style="footnote reference")._r.append(element("w:footnoteRef"))
        own.add_run(" ")
        write(own)


def set_directions(*roots: Any) -> None:
    """Word goes by these marks, not by the letters. A paragraph without letters follows the document."""

    def is_from_the_right(text: str) -> bool:
        return 2 * len(_FROM_THE_RIGHT.findall(text)) > len(_LETTER.findall(text))

    is_mostly = is_from_the_right("".join(each.text or "" for each in roots[0].iter(qn("w:t"))))
    if is_mostly:
        for table in roots[0].iter(qn("w:tbl")):
            table.bidiVisual_val = True
    for paragraph in (each for root in roots for each in root.iter(qn("w:p"))):
        if not (is_mostly or is_from_the_right(paragraph.text)):
            continue
        paragraph.get_or_add_pPr().insert_element_before(element("w:bidi"), *_AFTER_BIDI)
        for run in (Run(each, paragraph) for each in paragraph.iter(qn("w:r"))):
            if _FROM_THE_RIGHT.search(run.text) or not _LETTER.search(run.text):
                run.font.rtl, run.font.cs_bold, run.font.cs_italic = True, run.bold, run.italic
