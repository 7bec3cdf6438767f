"""The settings that LibreOffice starts with."""

from pathlib import Path

APPLICATIONS = ("swriter", "scalc", "simpress")

SETTINGS = {
    # A document reaches nothing outside itself, even where the sandbox lacks a layer.
    "Office.Common/Security/Scripting/BlockUntrustedRefererLinks": "true",
    "Office.Common/Security/Scripting/DisableMacrosExecution": "true",
    "Office.Common/Security/Scripting/MacroSecurityLevel": "3",
    "Office.Writer/Content/Update/Link": "0",  # never
    "Office.Calc/Content/Update/Link": "1",  # never
    # No macro is carried into an output.
    **{
        f"Office.{application}/Filter/Import/VBA/{step}": "false"
        for application in ("Writer", "Calc", "Impress")
        for step in ("Load", "Save")
    },
    # Nothing of a document outlasts it.
    "Office.Common/History/PickListSize": "0",
    "Office.Common/History/RecentDocsThumbnail": "false",
    "Office.Common/Misc/UseLocking": "false",
    "Office.Common/Misc/UseDocumentSystemFileLocking": "false",
    "Office.Common/Misc/UseDocumentOOoLockFile": "false",
    "Office.Writer/AutoFunction/Completion/Enable": "false",
    "Office.Writer/AutoFunction/Completion/CollectWords": "false",
    "Office.Recovery/RecoveryInfo/Enabled": "false",
    "Office.Recovery/AutoSave/Enabled": "false",
    # Work that only someone at a screen would want.
    "Setup/Office/ooSetupInstCompleted": "true",
    "Setup/Product/ooSetupLastVersion": "99.0",  # after an upgrade it tests its drawing, for half a second
    "Office.Common/Save/Document/GenerateThumbnail": "false",
    "Office.Common/Misc/FirstRun": "false",
    "Office.Linguistic/SpellChecking/IsSpellAuto": "false",
    "Office.Linguistic/GrammarChecking/IsAutoCheck": "false",
    "Office.Common/Undo/Steps": "0",
    "Office.Impress/MultiPaneGUI/SlideSorterBar/Visible/ImpressView": "false",
    # The usual cache of shaped text holds 70 MB, and is slower to search than most text is to shape again.
    "Office.Common/Cache/Font/GlyphsCacheSize": "400000",
    "Office.Common/Cache/Font/TextRunsCacheSize": "200",
    # Building the sidebar (window 10336) would take a quarter of a small document's time.
    **{
        f"Office.Views/Windows/org.openoffice.Office.Views:WindowType['{application}/10336']/Visible": "false"
        for application in APPLICATIONS
    },
}

# Each document gets a window, though nobody sees it. Empty bars cost nothing to build and keep up to date.
EMPTY_BARS = {
    "menubar": '<menu:menubar xmlns:menu="http://openoffice.org/2001/menu" menu:id="menubar"/>',
    "statusbar": '<statusbar:statusbar xmlns:statusbar="http://openoffice.org/2001/statusbar"/>',
}

# LibreOffice's own list of fill pictures, all of which it would unpack for each document that has a picture.
NO_FILL_PICTURES = '<ooo:bitmap-table xmlns:ooo="http://openoffice.org/2004/office"/>'


def create(profile: Path) -> Path:
    items = []
    for setting, value in SETTINGS.items():
        node, _, name = setting.rpartition("/")
        items.append(
            f'<item oor:path="/org.openoffice.{node}">'
            f'<prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>'
        )
    (profile / "user").mkdir(parents=True)
    (profile / "user" / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{"".join(items)}</oor:items>'
    )
    for application in APPLICATIONS:
        for bar, content in EMPTY_BARS.items():
            folder = profile / "user/config/soffice.cfg/modules" / application / bar
            folder.mkdir(parents=True)
            (folder / f"{bar}.xml").write_text(content)
    (profile / "user/config/standard.sob").write_text(NO_FILL_PICTURES)
    return profile
