//! The canvas's commands. A button, a key and the palette all go by the one description here.

use icondata_lu::{
    LuAlignStartHorizontal, LuAlignStartVertical, LuClipboardCopy, LuClipboardPaste, LuCopyPlus, LuExpand, LuMaximize,
    LuMerge, LuNetwork, LuPanelBottom, LuPlus, LuPuzzle, LuRedo2, LuScissors, LuShrink, LuSlidersHorizontal, LuSpline,
    LuSquareDashedMousePointer, LuTrash2, LuTriangleAlert, LuUndo2, LuZoomIn, LuZoomOut,
};
use leptos::prelude::*;
use millrace_model::PipelineKind;

use super::Board;
use crate::designer::commands::{Command, Reach};

pub const READ_ONLY: &str = "This version is read-only";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Undo,
    Redo,
    Add,
    Link,
    OpenProperties,
    GoToIssue,
    Duplicate,
    CopyStages,
    Cut,
    Paste,
    Delete,
    DeleteAndHeal,
    SelectAll,
    CreateFragment,
    Expand,
    Collapse,
    Arrange,
    AlignLeft,
    AlignTop,
    Fit,
    ZoomIn,
    ZoomOut,
    SwitchPane,
}

use self::Action::*;

impl Action {
    #[rustfmt::skip]
    pub const ALL: [Self; 23] = [
        Undo, Redo, Add, Link, OpenProperties, GoToIssue, Duplicate, CopyStages, Cut, Paste, Delete, DeleteAndHeal, SelectAll,
        CreateFragment, Expand, Collapse, Arrange, AlignLeft, AlignTop, Fit, ZoomIn, ZoomOut, SwitchPane,
    ];

    pub fn command(self, board: Board) -> Command {
        let (name, icon, keys): (_, _, &[&'static str]) = match self {
            Undo => ("Undo", LuUndo2, &["Mod+Z"]),
            Redo => ("Redo", LuRedo2, &["Mod+Shift+Z", "Mod+Y"]),
            Add => ("Add Stage", LuPlus, &["A"]),
            Link => ("Link Stage", LuSpline, &["L"]),
            OpenProperties => ("Open Properties", LuSlidersHorizontal, &["Enter"]),
            GoToIssue => ("Go to Issue", LuTriangleAlert, &["M"]),
            Duplicate => ("Duplicate Stage", LuCopyPlus, &["Mod+D"]),
            CopyStages => ("Copy to Clipboard", LuClipboardCopy, &["Mod+C"]),
            Cut => ("Cut", LuScissors, &["Mod+X"]),
            Paste => ("Paste", LuClipboardPaste, &["Mod+V"]),
            Delete => ("Delete", LuTrash2, &["Delete"]),
            DeleteAndHeal => ("Delete and Relink", LuMerge, &["Mod+Delete"]),
            SelectAll => ("Select All", LuSquareDashedMousePointer, &["Mod+A"]),
            CreateFragment => ("Create Pipeline Fragment", LuPuzzle, &["G"]),
            Expand => ("Expand Fragments", LuExpand, &["E"]),
            Collapse => ("Collapse Fragments", LuShrink, &["Shift+E"]),
            Arrange => ("Auto Arrange", LuNetwork, &["Shift+A"]),
            AlignLeft => ("Align Left", LuAlignStartVertical, &[]),
            AlignTop => ("Align Top", LuAlignStartHorizontal, &[]),
            Fit => ("Fit to View", LuMaximize, &["F"]),
            ZoomIn => ("Zoom In", LuZoomIn, &["+"]),
            ZoomOut => ("Zoom Out", LuZoomOut, &["-"]),
            SwitchPane => ("Switch Between Canvas and Panel", LuPanelBottom, &["F6"]),
        };
        let reach = match self {
            Undo | Redo => Reach::OutsideText,
            CopyStages | Cut | Paste => Reach::Browser,
            SwitchPane => Reach::Everywhere,
            _ => Reach::Canvas,
        };
        let command = Command::new(name, icon, move || self.run(board)).reach(reach);
        let obstacle: Signal<Option<&'static str>> = Memo::new(move |_| self.obstacle(board)).into();
        keys.iter().fold(command.unless(obstacle), |command, keys| command.keys(keys))
    }

    fn run(self, board: Board) {
        // What is in hand may not outlive the change.
        board.hand.cancel();
        match self {
            Undo => {
                board.editor.undo();
                board.commands.announce("Undone.");
            }
            Redo => {
                board.editor.redo();
                board.commands.announce("Redone.");
            }
            Add => board.quick_add(),
            Link => board.offer_links(),
            OpenProperties => board.open_properties(),
            GoToIssue => board.go_to_issue(board.editor.selected_stage.get_untracked().as_deref()),
            Duplicate => board.duplicate(),
            CopyStages | Cut => board.copy_to_clipboard(self == Cut),
            Paste => board.paste_from_clipboard(),
            Delete => board.delete(),
            DeleteAndHeal => board.delete_and_heal(),
            SelectAll => board.select_all(),
            CreateFragment => {
                board.focus();
                board.extracting.set(Some(board.selected()));
            }
            Expand | Collapse => board.turn_boxes(self == Expand),
            Arrange => board.arrange(),
            AlignLeft => board.align(|at| &mut at.x),
            AlignTop => board.align(|at| &mut at.y),
            Fit => board.viewport.fit(),
            ZoomIn => board.viewport.zoom_in(),
            ZoomOut => board.viewport.zoom_out(),
            SwitchPane => board.switch_pane(),
        }
    }

    pub fn obstacle(self, board: Board) -> Option<&'static str> {
        let editor = board.editor;
        let selected = || editor.selected_stages.read().len();
        let only_looks = matches!(
            self,
            OpenProperties
                | GoToIssue
                | CopyStages
                | SelectAll
                | Expand
                | Collapse
                | Fit
                | ZoomIn
                | ZoomOut
                | SwitchPane
        );
        Some(match self {
            _ if !only_looks && editor.read_only.get() => READ_ONLY,
            Undo if !editor.history.read().can_undo() => "There is nothing to undo",
            Redo if !editor.history.read().can_redo() => "There is nothing to redo",
            CreateFragment if crate::local::is_local() => "Only a hub keeps fragments",
            Link if selected() != 1 => "Select one stage first",
            GoToIssue if editor.blockers_of(editor.selected_stage.get().as_deref()).is_empty() => {
                "There is no issue here"
            }
            Delete if selected() == 0 && editor.selected_link.read().is_none() => "Select a stage or a link first",
            Duplicate | CopyStages | Cut | DeleteAndHeal | CreateFragment if selected() == 0 => "Select a stage first",
            // A key meant for a stage inside a fragment must not take the whole fragment.
            Delete | DeleteAndHeal | Cut if editor.selected_inner.read().is_some() => {
                "A fragment's stages are read-only"
            }
            CreateFragment if editor.document.read().kind == PipelineKind::Fragment => "This is a fragment already",
            AlignLeft | AlignTop if selected() < 2 => "Select several stages first",
            Expand if board.boxes_to_turn(true).is_empty() => "There is no fragment to expand",
            Collapse if board.boxes_to_turn(false).is_empty() => "There is no fragment to collapse",
            Arrange | SelectAll if editor.document.read().stages.is_empty() => "There are no stages yet",
            _ => return None,
        })
    }
}
