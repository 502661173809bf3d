"""The text of one document. Its name, headers, properties, comments and attachments are never read out."""

import logging
from collections.abc import Callable
from email import message_from_binary_file, policy
from io import BytesIO
from typing import IO, Any

from textveil.errors import TextveilError, require_extra
from textveil.plumbing.limits import MAX_ROW_BYTES, check_archive, too_long
from textveil.tables.decoding import TextSource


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
            # A PDF's fonts can map a glyph to half of a character.
            return text.replace("\r\n", "\n").replace("\r", "\n").strip().encode(errors="replace").decode()
        except TextveilError:
            raise
        except Exception:  # A damaged document raises almost anything, often with its content.
            raise self._refuse(f"is not a {suffix} file, or is damaged or protected by a password") from None

    def _decoded(self, stream: IO[bytes], encoding: str | None) -> str:
        blocks, size = [], 0
        for block in TextSource(stream, self._name, encoding, self._notices).blocks():
            blocks.append(block)
            if (size := size + len(block)) > MAX_ROW_BYTES:
                raise too_long(f"{self._name} has a text")
        return b"".join(blocks).decode()

    def _email(self) -> str:
        message = message_from_binary_file(self._stream, policy=policy.default)
        if not message.keys():
            raise self._refuse("is not an e-mail: it has no headers")
        body: Any = message.get_body(("plain", "html"))
        if body is None or b"-----BEGIN PGP MESSAGE-----" in (content := body.get_payload(decode=True)):
            raise self._refuse("has no readable body: it is encrypted, or holds only attachments")
        if list(message.iter_attachments()):
            self._notices.append(f"The attachments of {self._name} were left out.")
        # Mail programs mix these up, and our default reads them all.
        declared = body.get_content_charset()
        western = declared in (None, "us-ascii", "iso-8859-1")
        text = self._decoded(BytesIO(content), self._encoding if western else declared)
        return _without_markup(text) if body.get_content_subtype() == "html" else text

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
        texts = [page.extract_text().strip() for page in pages]
        for number, (page, text) in enumerate(zip(pages, texts, strict=True), 1):
            if not text and (len(page.images) or not any(texts)):
                raise self._refuse(f"has no text on page {number}. If it is scanned, run OCR on it first")
        return "\n".join(texts)

    def _refuse(self, why: str) -> TextveilError:
        return TextveilError(f"{self._name} {why}.")


def _without_markup(html: str) -> str:
    require_extra("documents", "Reading an e-mail in HTML")
    from bs4 import BeautifulSoup

    page = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for tag in page.find_all("title"):
        tag.decompose()
    for tag in page.find_all(["p", "div", "br", "li", "tr", "td", "h1", "h2", "h3"]):
        tag.insert(0, "\n")
        tag.append("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.get_text().split("\n"))))
