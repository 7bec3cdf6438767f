"""What a docx hides: tracked deletions, hidden text and shapes, and comments."""

import re
from collections.abc import Iterator

from recast import formats
from recast_engines.shared import trees, wordml
from recast_engines.shared.hidden import documents, docx_fills, rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import PICTURES, W, is_on, value
from recast_engines.task import Target, Task

# One search each, since a pattern that starts with a fixed word is many times faster.
SIGNS = (
    rb"del(?<=[<:]del)[\s/>]",
    rb"ins(?<=[<:]ins)[\s/>]",
    rb"move(?:From|To)\b",
    rb"Change\s",
    rb"cell(?:Del|Ins|Merge)\b",
    rb"vanish\b",
    rb"hidden\b",
    rb"commentReference\b",
)
PATTERNS = [re.compile(sign) for sign in SIGNS]
VANISH = re.compile(rb"vanish\b")
WEB_HIDDEN = re.compile(rb"webHidden\b")
INVISIBLE = re.compile(r"visibility\s*:\s*hidden;?")
VML = "{urn:schemas-microsoft-com:vml}"
MATH_RUNS = (
    "{http://schemas.openxmlformats.org/officeDocument/2006/math}r",
    "{http://purl.oclc.org/ooxml/officeDocument/math}r",
)

DELETIONS = tuple(W + name for name in ("del", "moveFrom", "cellDel"))
INSERTIONS = tuple(W + name for name in ("ins", "moveTo"))
RECORDS = tuple(
    W + name
    for name in (
        *(f"{each}PrChange" for each in ("r", "p", "sect", "tbl", "tr", "tc")),
        *(f"move{way}Range{end}" for way in ("From", "To") for end in ("Start", "End")),
        *("tblPrExChange", "tblGridChange", "numberingChange", "cellIns", "cellMerge"),
    )
)
LIVING = {f"{W}delText": f"{W}t", f"{W}delInstrText": f"{W}instrText"}


def apply(document: wordml.Document, targets: list[Target], task: Task) -> None:
    """Change the document to what the rule wants in these targets, which have the same options."""
    hiding = Hiding(document, targets, task)
    for part in document.stories:
        hiding.treat(part)
        # Word hides such text only in its web layout, and LibreOffice hides it on paper too.
        if targets[0].format not in formats.EDITABLE and document.mentions(part, WEB_HIDDEN):
            _remove_all(document.edit(part), f"{W}webHidden")
    if hiding.styles.hide and targets[0].format not in formats.EDITABLE:
        hiding.styles.stop_hiding()


class Hiding:
    """Applies the rule to one part at a time. A comment that is shown may keep its reference instead."""

    def __init__(
        self, document: wordml.Document, targets: list[Target], task: Task, *, comments_in_line: bool = True
    ) -> None:
        self._document, self._targets, self._task = document, targets, task
        self._comments_in_line = comments_in_line
        self.styles, self._fills = _Styles(document), docx_fills.styles_of(document)

    def treat(self, part: str) -> None:
        document = self._document
        transparent = docx_fills.mark_as_hidden(document, part, self._fills)
        if (
            transparent
            or self.styles.may_hide_in(part)
            or any(document.mentions(part, sign) for sign in PATTERNS)
        ):
            story = _Story(document, part, self.styles, self._comments_in_line)
            for kind, places in story.places.items():
                for target in self._targets if any(map(_has_content, places)) else ():
                    rule.found(kind, target)
            documents.treat(story, self._targets[0], self._task)


class _Styles:
    def __init__(self, document: wordml.Document) -> None:
        self._document = document
        parts = [part for part in document.parts("styles") if document.mentions(part, VANISH)]
        self._part = parts[0] if parts else ""
        self.hide = bool(parts)
        listed = document.tree(self._part).findall(f"{W}style") if parts else []
        self._by_id = {style.get(f"{W}styleId"): style for style in listed}
        self._usual = {
            style.get(f"{W}type"): style.get(f"{W}styleId")
            for style in listed
            if is_on(style.get(f"{W}default"))
        }
        self._answers: dict[str | None, bool] = {}
        path = "docDefaults/rPrDefault/rPr/vanish"
        self._by_default = self.hide and is_on(value(document.tree(self._part), path))

    def may_hide_in(self, part: str) -> bool:
        """Many files have a style that hides, and few use it."""
        if not self.hide or self._by_default or any(map(self._says_hidden, self._usual.values())):
            return self.hide
        hiding = set(filter(self._says_hidden, self._by_id))
        used = self._document.tree(part).iter(f"{W}rStyle", f"{W}pStyle", f"{W}tblStyle") if hiding else ()
        return any(style.get(f"{W}val") in hiding for style in used)

    def hides(self, look: Node | None, holder: Node) -> bool:
        """Direct formatting decides. Otherwise each kind of style turns over what the others say."""
        if (direct := value(look, "vanish")) is not None or not self.hide:
            return is_on(direct)
        around = {node.tag: node for node in reversed(list(trees.lineage(holder)))}
        names = (
            value(look, "rStyle"),
            value(around.get(f"{W}p"), "pPr/pStyle") or self._usual.get("paragraph"),
            value(around.get(f"{W}tbl"), "tblPr/tblStyle"),
        )
        return self._by_default or sum(map(self._says_hidden, names)) % 2 == 1

    def _says_hidden(self, name: str | None) -> bool:
        if name not in self._answers and name in self._by_id:
            self._answers[name] = False  # which ends a circle of styles
            own = value(style := self._by_id[name], "rPr/vanish")
            self._answers[name] = self._says_hidden(value(style, "basedOn")) if own is None else is_on(own)
        return self._answers.get(name, False)

    def stop_hiding(self) -> None:
        _remove_all(self._document.edit(self._part), f"{W}vanish")


class _Story:
    """A place is a run, a shape, a row or the like, or else the `pPr` of a paragraph whose mark is meant."""

    def __init__(self, document: wordml.Document, part: str, styles: _Styles, comments_in_line: bool) -> None:
        self._comments_in_line = comments_in_line
        self._document, self._part, self._root = document, part, document.tree(part)
        unseen: dict[bool, list[Node]] = {False: [], True: []}
        for place in self._hidden_text(styles):
            unseen[place.tag == f"{W}r" and _holds_only_shapes(place)].append(place)
        self.places = {
            Hidden.DELETED_TEXT: [_tracked(mark) for mark in self._root.iter(*DELETIONS)],
            Hidden.TEXT: unseen[False],
            Hidden.OBJECTS: [*self._hidden_objects(), *unseen[True]],
            Hidden.COMMENTS: list(self._root.iter(f"{W}commentReference")),
        }

    def _hidden_text(self, styles: _Styles) -> Iterator[Node]:
        for node in self._root.iter(f"{W}r", *MATH_RUNS, f"{W}p", f"{W}tr"):
            if node.tag == f"{W}tr":
                # Word marks a row so when all of its text is hidden, and then does not draw it.
                runs = list(node.iter(f"{W}r"))
                if is_on(value(node, "trPr/hidden")) or (
                    runs
                    and all(styles.hides(run.find(f"{W}rPr"), run) for run in runs)
                    and all(styles.hides(p.find(f"{W}pPr/{W}rPr"), p) for p in node.iter(f"{W}p"))
                ):
                    yield node
            elif node.tag != f"{W}p":
                if styles.hides(node.find(f"{W}rPr"), node):
                    yield node
            # A section break acts even when hidden, and a style separator keeps two styles apart.
            elif styles.hides(node.find(f"{W}pPr/{W}rPr"), node) and not (
                value(node, "pPr/sectPr") or is_on(value(node, "pPr/rPr/specVanish"))
            ):
                yield wordml.properties(node, "pPr")

    def _hidden_objects(self) -> Iterator[Node]:
        for node in self._root.iter("{*}docPr", "{*}cNvPr", f"{VML}*"):
            if node.tag.startswith(VML):
                if INVISIBLE.search(node.get("style", "")):
                    yield node
            elif is_on(node.get("hidden")):
                if node.tag.endswith("}docPr"):
                    yield node.getparent().getparent()
                else:  # one shape of a group
                    holder = node.getparent()
                    yield holder.getparent() if "}nv" in holder.tag else holder

    def leave_out(self) -> None:
        places = [place for found in self.places.values() for place in found]
        if places:
            self._document.edit(self._part)
            gone = {_with_wrappers(place) for place in places if place.tag != f"{W}pPr"}
            self._dissolve_fields_cut_by(gone)
            for place in gone:
                for control in place.iterancestors(f"{W}sdt"):  # or its data would put the text back
                    for binding in control.findall(f"{W}sdtPr/{{*}}dataBinding"):
                        trees.remove(binding)
                _remove_with_emptied_table(place)
            for place in dict.fromkeys(places):
                paragraph = place.getparent()
                if place.tag == f"{W}pPr" and paragraph is not None and paragraph.getparent() is not None:
                    wordml.join_with_next(paragraph)
        self._forget_tracking()

    def show(self) -> None:
        if any(self.places.values()):
            self._document.edit(self._part)
        for place in self.places[Hidden.DELETED_TEXT]:
            for run in place.iter(f"{W}r"):
                trees.add(wordml.properties(run, "rPr"), f"{W}strike")
        for node in self._root.iter(*LIVING):
            node.tag = LIVING[node.tag]
        _remove_all(self._root, f"{W}vanish", f"{W}hidden")
        for place in self.places[Hidden.OBJECTS]:
            for node in place.iter():
                node.attrib.pop("hidden", None)
                if node.tag.startswith(VML):
                    node.set("style", INVISIBLE.sub("", node.get("style", "")))
        if self._comments_in_line:
            self._spell_out_comments()
        self._forget_tracking()

    def _spell_out_comments(self) -> None:
        by_id = {
            comment.get(f"{W}id"): comment
            for part in (self._document.parts("comments") if self.places[Hidden.COMMENTS] else ())
            for comment in self._document.tree(part)
        }
        for reference in self.places[Hidden.COMMENTS]:
            if (comment := by_id.get(reference.get(f"{W}id"))) is not None:
                lines = ("".join(line.itertext(f"{W}t", with_tail=False)) for line in comment.iter(f"{W}p"))
                text = documents.comment(comment.get(f"{W}author", ""), " ".join(lines))
                run = reference.getparent()
                run.addnext(wordml.new_run(run.getparent(), text))
            trees.remove(reference)

    def keep_hidden(self, task: Task) -> None:
        """Say it of each run, which is the one way that every reader understands."""
        places = list(self.places[Hidden.TEXT])
        for shape in map(_with_wrappers, self.places[Hidden.OBJECTS]):
            if shape.tag == f"{W}r":
                places.append(shape)
                continue
            self._document.edit(self._part)
            if (run := shape.getparent()) is not None and run.tag == f"{W}r":
                places.append(wordml.own_run(shape))
            elif run is not None and not run.tag.endswith("}Fallback"):  # one shape of a group
                documents.warn_of_lost_shape(task)
                trees.remove(shape)
        for place in places:
            for run in list(place.iter(f"{W}r")):
                if not is_on(value(run, "rPr/vanish")):
                    self._document.edit(self._part)
                    _remove_all(look := wordml.properties(run, "rPr"), f"{W}vanish")
                    trees.add(look, f"{W}vanish")

    def _dissolve_fields_cut_by(self, gone: set[Node]) -> None:
        """Half a field would swallow the text after it, and an emptied one would be calculated again."""

        def goes(node: Node) -> bool:
            return not gone.isdisjoint(trees.lineage(node))

        for field in wordml.fields(self._root):
            if any(map(goes, field.marks)) or (field.result and all(map(goes, field.result))):
                field.dissolve()

    def _forget_tracking(self) -> None:
        marks = f"{W}commentRangeStart", f"{W}commentRangeEnd"
        for node in list(self._root.iter(*RECORDS, *marks, *INSERTIONS, *DELETIONS)):
            self._document.edit(self._part)
            (trees.unwrap if node.tag in INSERTIONS + DELETIONS else trees.remove)(node)


def _tracked(mark: Node) -> Node:
    """What a mark of deletion applies to: what it holds, or what it is a property of."""
    holder = mark.getparent()
    if holder.tag.endswith("}ctrlPr"):  # a fraction or the like
        return holder.getparent().getparent()
    if holder.tag in (f"{W}rPr", f"{W}trPr", f"{W}tcPr") and not holder.getparent().tag.endswith("Change"):
        return holder.getparent()
    return mark


def _has_content(place: Node) -> bool:
    if not place.tag.startswith(W) or place.tag == f"{W}commentReference":
        return True
    text = "".join(place.itertext("{*}t", f"{W}delText", with_tail=False))
    return bool(text.strip()) or next(place.iter(*PICTURES), None) is not None


def _holds_only_shapes(run: Node) -> bool:
    return run.find(f"{W}t") is None and next(run.iter(*PICTURES), None) is not None


def _with_wrappers(place: Node) -> Node:
    """A shape goes with what would be drawn in its stead."""
    if place.tag.startswith(VML) and place.getparent().tag in PICTURES:
        place = place.getparent()
    if place.tag in PICTURES and place.getparent().tag.endswith("}Choice"):
        return place.getparent().getparent()
    return place


def _remove_with_emptied_table(place: Node) -> None:
    holders = {f"{W}tc": f"{W}tr", f"{W}tr": f"{W}tbl"}
    holder = next(place.iterancestors(holders[place.tag]), None) if place.tag in holders else None
    trees.remove(place)
    if holder is not None and next(holder.iter(place.tag), None) is None:
        _remove_with_emptied_table(holder)


def _remove_all(root: Node, *tags: str) -> None:
    for node in list(root.iter(*tags)):
        trees.remove(node)
