import json
from email.message import EmailMessage

import docx
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from matplotlib.figure import Figure

import textveil
from textveil.tables import read_table

EXACT = ("--epsilon", 500)


def save_pdf(path, text=None):
    figure = Figure((2, 1))
    if text:
        figure.text(0, 0.5, text)
    else:
        figure.figimage([[0, 1], [1, 0]])
    figure.savefig(path, metadata={"Author": "secret"})


def email(body, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "secret@example.org", "secret"
    message.set_content(body, **options)
    return message


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in" / "secret").mkdir(parents=True)
    (folder / "a.TXT").write_bytes("café one\r\n\r\ntwo\r\n".encode("cp1252"))
    (folder / "b.md").write_text("three", encoding="utf-16")
    (message := email("four é", charset="cp850", cte="base64")).add_attachment(
        "secret", filename="secret.txt"
    )
    (folder / "c.eml").write_bytes(bytes(message))
    html = "<title>secret</title><style>p {}</style><p>fi<b>ve</b></p>six"
    (folder / "d.eml").write_bytes(bytes(email(html, subtype="html")))
    word = docx.Document()
    word.core_properties.author = word.sections[0].header.paragraphs[0].text = "secret"
    paragraph = word.add_paragraph("seven ")
    paragraph._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>eight</w:t></w:r></w:ins>"))
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>secret</w:delText></w:r></w:del>"))
    word.add_table(1, 1).cell(0, 0).text = "nine"
    word.save(folder / "e.docx")
    save_pdf(folder / "f.pdf", "ten")
    (folder / ".DS_Store").write_text("")
    return folder.parent


def test_each_document_is_one_text(folder):
    texts = ["café one\n\ntwo", "three", "four é", "five\nsix", "seven eight\nnine", "ten"]
    assert read_table(folder)["text"].to_list() == texts


def test_a_folder_is_released_without_its_names_or_metadata(cli, folder, tmp_path):
    result = cli("privatize", folder, "-o", output := tmp_path / "out.jsonl", *EXACT, "--json")
    assert read_table(output).shape == (6, 1)
    assert json.loads(result.out)["guarantee"]["epsilon_per_text"] == 1500
    assert "secret" not in (output.read_text() + result.out).lower()
    assert all(told in result.err for told in (".DS_Store", "attachments"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.jsonl", "out.jsonl.receipt.json"]


def test_the_map_to_the_sources_is_private(folder, tmp_path):
    with pytest.warns(textveil.TextveilWarning):
        textveil.privatize_file(
            folder, tmp_path / "o.csv", epsilon=5, copies=2, source_map=tmp_path / "map.csv"
        )
    assert read_table(tmp_path / "map.csv").row(2) == ("3", str(folder / "secret" / "b.md"))
    assert (tmp_path / "map.csv").stat().st_mode & 0o777 == 0o600


def test_one_message_names_every_file_that_cannot_be_read(cli, folder, tmp_path):
    save_pdf(folder / "scan.pdf")
    (locked := pypdf.PdfWriter(folder / "secret" / "f.pdf")).encrypt("password")
    locked.write(folder / "locked.pdf")
    for name in ("broken.docx", "broken.pdf", "photo.jpg", "bare.eml"):
        (folder / name).write_text("private words")
    result = cli("privatize", folder, "-o", tmp_path / "out.jsonl", *EXACT)
    causes = (
        "scan.pdf has no text",
        "locked.pdf is encrypted",
        "broken.docx",
        "broken.pdf",
        "photo.jpg",
        "bare.eml",
    )
    assert all(cause in result.err for cause in causes)
    assert (result.status, "private words" in result.err, list(tmp_path.glob("out*"))) == (2, False, [])


def test_nothing_is_written_among_the_documents(cli, folder):
    assert "outside" in cli("privatize", folder, "-o", folder / "out.txt", *EXACT).err


def test_a_text_file_is_one_text_on_request_and_gets_a_notice_otherwise(tmp_path):
    (source := tmp_path / "mail.txt").write_text("one two\nthree\n")
    with pytest.warns(textveil.TextveilWarning, match="--format document"):
        by_line = textveil.privatize_file(source, tmp_path / "o.txt", epsilon=10)
    whole = textveil.privatize_file(source, tmp_path / "o.txt", epsilon=10, format="document")
    assert [(each.output.rows, each.guarantee.epsilon_per_text) for each in (by_line, whole)] == [
        (2, 20),
        (1, 30),
    ]
