"""What a PDF/A-2 file cannot hold. Each loss is a warning."""

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from recast_engines.families.pdfa import walking
from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, members, remove, tree_entries
from recast_engines.task import Task

ALLOWED_ACTIONS = (Name.GoTo, Name.GoToR, Name.URI)
ALLOWED_NAMES = (Name.NextPage, Name.PrevPage, Name.FirstPage, Name.LastPage)
MEDIA = (Name.Sound, Name.Movie, Name.Screen, Name.RichMedia, Name("/3D"))
NAMED_IN_A_WARNING = 8
LONGEST_STRING = 32_767  # bytes; a link that holds a whole file has more


def apply(pdf: pikepdf.Pdf, task: Task) -> None:
    actions = any(tree_entries(at(pdf.Root, "/Names", "/JavaScript"), "/Names"))
    attached, media = dict[str, None](), False
    for node in walking.dictionaries(pdf):
        actions |= _drop_actions(node)
        if isinstance(node.get("/EF"), Dictionary) and isinstance(at(node, "/EF", "/F"), Stream):
            attached[str(node.get("/UF") or node.get("/F") or "a file")[:80]] = None
        if node.get("/FT") == Name.Sig:  # it signed other bytes
            remove(node, "/V", "/Lock")
        if node.get("/Subtype") in (Name.FileAttachment, *MEDIA) and "/Rect" in node:
            media |= node.Subtype in MEDIA
            _keep_only_its_look(node)
    for node in walking.dictionaries(pdf) if attached else ():
        if isinstance(at(node, "/EF", "/F"), Stream):
            remove(node, "/EF", "/RF")
        if isinstance(node.get("/AF"), Array):
            del node["/AF"]
    remove(at(pdf.Root, "/Names"), "/EmbeddedFiles", "/JavaScript", "/Renditions")
    remove(pdf.Root, "/Perms", "/DSS", "/Collection")
    remove(at(pdf.Root, "/AcroForm"), "/XFA", "/SigFlags", "/CO")  # a static form's fields say the same
    if actions:
        task.warn(
            "content_dropped", "PDF/A allows no scripts, like actions or huge links, so they were left out."
        )
    if media:
        task.leave_out_files("PDF/A allows no sound, video or 3D model, so they were left out.")
    if names := list(attached):
        listed = ", ".join(names[:NAMED_IN_A_WARNING]) + (" and others" if names[NAMED_IN_A_WARNING:] else "")
        task.leave_out_files(f"The files attached to the PDF were left out of the PDF/A: {listed}.")


def _keep_only_its_look(annotation: Node) -> None:
    remove(annotation, *{*annotation.keys()} - {"/Type", "/Rect", "/AP", "/AS", "/F", "/Contents", "/OC"})
    annotation.Subtype = Name.Square
    if "/AP" not in annotation:
        annotation.Subtype, annotation.Border = Name.Link, [0, 0, 0]


def _drop_actions(node: Node) -> bool:
    """Returns whether any was dropped."""
    dropped = False
    if isinstance(triggers := node.get("/AA"), Dictionary) and not {"/Subtype", "/Type"} & {*triggers.keys()}:
        dropped = bool(len(triggers))
        del node["/AA"]
    for key in "/A", "/PA", "/OpenAction":
        if not _is_action(node.get(key)):
            continue
        chain = _chain(node[key])
        kept = [] if node.get("/Subtype") == Name.Widget else list(filter(_is_allowed, chain))
        if len(kept) < len(chain):
            dropped = True
            del node[key]
            if kept:
                node[key] = Dictionary({name: value for name, value in kept[0].items() if name != "/Next"})
    return dropped


def _is_action(node: Node) -> bool:
    return isinstance(node, Dictionary) and isinstance(node.get("/S"), Name)


def _chain(action: Node) -> list[Node]:
    found, seen = [action], set[Identity]()
    for each in found:
        found += [later for later in members(at(each, "/Next")) if first_visit(later, seen)]
    return found


def _is_allowed(action: Node) -> bool:
    kind, address = at(action, "/S"), at(action, "/URI")
    if isinstance(address, pikepdf.String) and len(bytes(address)) > LONGEST_STRING:
        return False
    return kind in ALLOWED_ACTIONS or (kind == Name.Named and at(action, "/N") in ALLOWED_NAMES)
