"""Small PDFs, written out by hand."""


def pdf(*pages, encrypted=False, annotations=()):
    """Each page is a list of lines. A page with none stands for a scan. `annotations` go on the first page."""
    first_annotation = 4 + 2 * len(pages)
    references = " ".join(f"{first_annotation + number} 0 R" for number in range(len(annotations)))
    form = f"/AcroForm << /Fields [{references}] >>" if annotations else ""
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {form} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        drawing = "BT /F1 11 Tf 14 TL 60 760 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>"
        resources += f" /Annots [{references}]" if len(objects) == 3 else ""
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    objects += [f"<< /Type /Annot /Rect [60 60 200 80] {entries} >>" for entries in annotations]
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1f' * 32}> /U <{'2e' * 32}> >> /ID [<00> <00>]"
    text, offsets = "%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(f"{len(text):010} 00000 n \n")
        text += f"{number} 0 obj\n{body}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{''.join(offsets)}"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock * encrypted} >>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + trailer).encode()
