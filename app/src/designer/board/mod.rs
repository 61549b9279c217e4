//! The editable canvas, and the stage library that feeds it.
//!
//! [`Board`] is what can be done to the document from here; each file adds one kind of thing to it.

mod actions;
mod adding;
mod bar;
mod clipboard;
mod gesture;
mod keyboard;
mod library;
mod marks;
mod offers;
mod overlays;
mod panel;
mod selection;
mod surface;

use gesture::Hand;
use leptos::prelude::*;
pub use library::Library;
use millrace_model::Position;
pub use panel::SelectionPanel;
pub use surface::BoardView;

use super::commands::Commands;
use super::editor::Editor;
use crate::canvas::{CARD_SIZE, Point, Scene, Viewport};
use crate::kit::Toasts;

#[derive(Clone, Copy)]
pub struct Board {
    editor: Editor,
    viewport: Viewport,
    scene: Memo<Scene>,
    hand: Hand,
    /// The stages that a fragment is being made of, while that dialog is open.
    extracting: RwSignal<Option<Vec<String>>>,
    commands: Commands,
    toasts: Toasts,
}

impl Board {
    pub fn new(editor: Editor) -> Self {
        let scene =
            Memo::new(move |_| Scene::of(&editor.document.read(), &editor.catalog.read(), &editor.open_boxes.read()));
        Self {
            editor,
            viewport: Viewport::new(scene),
            scene,
            hand: Hand::default(),
            extracting: RwSignal::new(None),
            commands: Commands::expect(),
            toasts: Toasts::expect(),
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Takes the keyboard, which also lets an input in the dock finish its edit before the selection changes.
    fn focus(self) {
        self.viewport.frame.get_untracked().and_then(|frame| frame.focus().ok());
    }

    fn is_read_only(self) -> bool {
        self.editor.read_only.get_untracked()
    }

    fn title_of(self, id: &str) -> String {
        self.scene.read_untracked().face_of(id).map_or_else(|| id.to_owned(), |face| face.title.clone())
    }

    /// The pipeline as its layout has it. Open boxes push the cards of [`Self::scene`] aside.
    fn closed_scene(self) -> Scene {
        Scene::of(&self.editor.document.read_untracked(), &self.editor.catalog.read_untracked(), &[])
    }

    /// The position in the layout that puts a card's corner at this point of the scene.
    fn position_for(self, corner: Point) -> Position {
        let (scene, document) = (self.scene.read_untracked(), self.editor.document.read_untracked());
        let placed = scene.cards.iter().filter_map(|(id, card)| Some((card.corner, *document.layout.get(id)?)));
        let nearest = placed.min_by(|a, b| a.0.distance_to(corner).total_cmp(&b.0.distance_to(corner)));
        (corner - nearest.map(|(shown, stored)| shown - stored.into()).unwrap_or_default()).on_grid()
    }

    /// The corner of a card that is held by its middle at this point of the window.
    fn corner_under(self, in_window: Point) -> Point {
        self.viewport.to_scene(in_window) - CARD_SIZE.scaled(0.5)
    }
}
