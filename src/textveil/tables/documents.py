"""The text of one document. Its name, headers, properties, comments and attachments are never read out."""

import codecs
import logging
from collections.abc import Callable
from email import errors, message_from_bytes, policy
from io import BytesIO
from typing import IO, Any

from textveil.errors import TextveilError, require_extra
from textveil.plumbing.limits import MAX_ROW_BYTES, check_archive, too_long
from textveil.tables.decoding import TextSource

_CUT_OR_GARBLED = (
    errors.StartBoundaryNotFoundDefect,
    errors.CloseBoundaryNotFoundDefect,
    errors.InvalidBase64LengthDefect,
)
# Mail programs mix these up, and our default reads them all.
_WESTERN = (None, "", "us-ascii", "iso-8859-1", "unknown-8bit", "x-unknown")
# Any other tag parts the words on its two sides.
_INLINE_TAGS = "a abbr b big code em font i mark s small span strong sub sup u wbr".split()  # noqa: SIM905
# A scanner stamps its name, a date or a page number on the picture.
_STAMP_WORDS = 20


class Document:
    """An open file, and the notices that reading it gives."""

    def __init__(self, stream: IO[bytes], name: str, encoding: str | None, notices: list[str]) -> None:
        self._stream, self._name, self._encoding, self._notices = stream, name, encoding, notices

    def text(self, suffix: str) -> str:
        readers: dict[str, Callable[[], str]] = {".eml": self._email, ".docx": self._word, ".pdf": self._pdf}
        if suffix in (".docx", ".pdf"):
            require_extra("documents", f"Reading {suffix} files")
        try:
            text = readers[suffix]() if suffix in readers else self._decoded(self._stream, self._encoding)
            if text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
                raise self._refuse("is encrypted. Save a decrypted copy")
            # A PDF's fonts can map a glyph to half of a character.
            return text.replace("\r\n", "\n").replace("\r", "\n").strip().encode(errors="replace").decode()
        except TextveilError:
            raise
        except Exception:  # A damaged document raises almost anything, often with its content.
            raise self._refuse(f"is not a {suffix} file, or is damaged or protected by a password") from None

    def _decoded(self, stream: IO[bytes], encoding: str | None) -> str:
        blocks, size = [], 0
        for block in TextSource(stream, self._name, encoding, self._notices).blocks():
            if b"\0" in block:
                raise self._refuse("is not text, or is damaged: it holds zero bytes")
            blocks.append(block)
            if (size := size + len(block)) > MAX_ROW_BYTES:
                raise too_long(f"{self._name} has a text")
        return b"".join(blocks).decode()

    def _email(self) -> str:
        raw = self._stream.read().removeprefix(codecs.BOM_UTF8)
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raw = raw.decode("utf-16").encode()
        message = message_from_bytes(raw, policy=policy.default)
        if not message.keys():
            raise self._refuse("is not an e-mail: it has no headers")
        texts = self._bodies(message)
        if any(isinstance(defect, _CUT_OR_GARBLED) for part in message.walk() for defect in part.defects):
            raise self._refuse("is cut short or damaged")
        if not texts or any("-----BEGIN PGP MESSAGE-----" in text for text in texts):
            raise self._refuse("has no readable body: it is encrypted, or holds only attachments")
        if any(list(part.iter_attachments()) for part in message.walk()):
            self._notices.append(f"The attachments of {self._name} were left out.")
        return "\n".join(text.strip() for text in texts)

    def _bodies(self, part: Any) -> list[str]:
        """A picture can cut a body into several parts, and the plain version of one can be blank."""
        if part.is_attachment():
            return []
        if part.get_content_maintype() == "multipart":
            versions = [self._bodies(each) for each in part.iter_parts()]
            if part.get_content_subtype() == "alternative":
                return next((texts for texts in versions if "".join(texts).strip()), [""])
            return [text for texts in versions for text in texts]
        if part.get_content_type() not in ("text/plain", "text/html"):
            return []
        declared = part.get_content_charset()
        try:
            encoding = self._encoding if declared in _WESTERN else codecs.lookup(declared).name
        except LookupError:
            raise self._refuse("declares an unknown encoding. Save its text as .txt") from None
        text = self._decoded(BytesIO(part.get_payload(decode=True)), encoding)
        return [_without_markup(text) if part.get_content_subtype() == "html" else text]

    def _word(self) -> str:
        import docx

        check_archive(self._stream, self._name, "Save it as .txt.")
        body = docx.Document(self._stream).element.body
        # Runs also stand in tables, tracked insertions, links and text boxes, which Word stores twice.
        own = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])"
        text = "".join(
            node.text if node.tag.endswith("}r") else "\n" for node in body.xpath(f"(.//w:p|.//w:r)[{own}]")
        )
        if not text.strip() and body.xpath(".//w:drawing|.//w:pict"):
            raise self._refuse("has pictures but no text. If it is a scan, run OCR on it first")
        return text

    def _pdf(self) -> str:
        import pypdf

        # Its warnings quote the file.
        logging.getLogger("pypdf").setLevel(logging.CRITICAL)
        try:
            pages = list(pypdf.PdfReader(self._stream).pages)
        except pypdf.errors.FileNotDecryptedError:
            raise self._refuse("is encrypted. Save a copy without a password") from None
        texts, doubtful = [], []
        for number, page in enumerate(pages, 1):
            text, pictures = _page_content(page)
            if pictures and not text:
                raise self._refuse(f"has no text on page {number}. If it is scanned, run OCR on it first")
            if not text or (max(pictures, default=0) > 0.5 and len(text.split()) < _STAMP_WORDS):
                doubtful.append(number)
            texts.append(text)
        if not any(texts):
            raise self._refuse("has no text. It may be damaged, or need OCR")
        if doubtful:
            more = f" and {len(doubtful) - 1:,} more" * (len(doubtful) > 1)
            self._notices.append(
                f"{self._name} has little or no text on page {doubtful[0]}{more}. If it is scanned, run OCR "
                "on it first."
            )
        return "\n".join(filter(None, texts))

    def _refuse(self, why: str) -> TextveilError:
        return TextveilError(f"{self._name} {why}.")


def _page_content(page: Any) -> tuple[str, list[float]]:
    """Its text, and the share of it that each picture covers. Its resources may list other pages' too."""
    areas = []

    def note(operator: bytes, operands: Any, matrix: list[float], _: Any) -> None:
        if operator in (b"Do", b"INLINE IMAGE"):
            areas.append(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))

    text = page.extract_text(visitor_operand_before=note).strip()
    return text, [area / (abs(page.mediabox.width * page.mediabox.height) or 1) for area in areas]


def _without_markup(html: str) -> str:
    require_extra("documents", "Reading an e-mail in HTML")
    from bs4 import BeautifulSoup

    page = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for tag in page.find_all(["title", "style", "script"]):
        tag.decompose()
    for tag in page.find_all(lambda tag: tag.name not in _INLINE_TAGS):
        tag.insert(0, "\n")
        tag.append("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.get_text().split("\n"))))
