//! Getting about the canvas with the keys. The focus stays on the canvas, and what is reached is selected and read out.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::Board;
use crate::canvas::{Link, Point, arrow_of, output_label};
use crate::designer::issues::wording;
use crate::kit::format;

const NUDGE: f64 = 8.0;
const LONG_NUDGE: f64 = 40.0;

impl Board {
    pub(super) fn on_key(self, event: &KeyboardEvent) {
        if event.target() != event.current_target() || event.alt_key() || self.hand.is_busy() {
            return;
        }
        let (is_command, adds) = (event.ctrl_key() || event.meta_key(), event.shift_key());
        match (arrow_of(event), event.key().as_str()) {
            (Some(direction), _) if is_command => self.nudge(direction.scaled(if adds { LONG_NUDGE } else { NUDGE })),
            _ if is_command => return,
            (Some(direction), _) => self.step(direction, adds),
            (None, "Home") => self.step_in_order(|_, _| 0, adds),
            (None, "End") => self.step_in_order(|_, count| count - 1, adds),
            (None, "PageDown") => self.step_in_order(|at, count| at.map_or(0, |at| (at + 1) % count), adds),
            (None, "PageUp") => self.step_in_order(|at, count| (at.unwrap_or(0) + count - 1) % count, adds),
            (None, "i" | "I") => self.next_link(|link| &link.to),
            (None, "o" | "O") => self.next_link(|link| &link.from.stage),
            (None, "Escape") => {
                self.editor.select_stage(None);
                self.commands.announce("Nothing is selected.");
            }
            _ => return,
        }
        event.prevent_default();
    }

    /// The card or open box that the keys go on from: the one that was chosen last.
    pub(super) fn cursor(self) -> Option<String> {
        let inner = self.editor.selected_inner.get().filter(|id| self.scene.read().cards.contains_key(id));
        inner.or_else(|| self.editor.selected_stages.read().last().cloned())
    }

    pub(super) fn show_cursor(self) {
        if let Some(area) = untrack(|| self.scene.read().area_of(&self.cursor()?)) {
            self.viewport.show(area);
        }
    }

    pub(super) fn go_to(self, card: &str) {
        self.editor.select_stage(Some(card.to_owned()));
        self.commands.announce(self.describe(card));
        self.show_cursor();
    }

    fn reach(self, card: &str, adds: bool) {
        if !adds {
            return self.go_to(card);
        }
        let id = self.scene.read_untracked().own_stage(card).to_owned();
        self.add_to_selection(vec![id]);
        self.commands.announce(format!("{}. Selected {}.", self.title_of(card), self.selection_name()));
        self.show_cursor();
    }

    fn step(self, direction: Point, adds: bool) {
        if let Some(link) = self.editor.selected_link.get_untracked() {
            return self.go_to(if direction.x + direction.y < 0.0 { &link.from.stage } else { &link.to });
        }
        let scene = self.scene.get_untracked();
        let Some(from) = untrack(|| self.cursor()).and_then(|id| scene.area_of(&id)) else {
            return self.step_in_order(|_, _| 0, adds);
        };
        let mut next = scene.neighbour(from.corner, direction);
        // The stages of an open box are selected together, so adding steps over them.
        while let Some(card) = next.filter(|card| adds && scene.own_stage(card) != *card && self.is_selected(card)) {
            next = scene.neighbour(scene.cards[card].corner, direction);
        }
        match next {
            Some(card) => self.reach(card, adds),
            None => self.commands.announce("There is no stage that way."),
        }
    }

    /// `place` is given the place of the cursor among the cards, and their number.
    fn step_in_order(self, place: fn(Option<usize>, usize) -> usize, adds: bool) {
        let cursor = untrack(|| self.cursor());
        let next = self.scene.with_untracked(|scene| {
            let at = scene
                .cards
                .keys()
                .rposition(|id| cursor.as_ref().is_some_and(|it| it == id || it == scene.own_stage(id)));
            let count = Some(scene.cards.len()).filter(|count| *count > 0)?;
            scene.cards.get_index(place(at, count)).map(|(id, _)| id.clone())
        });
        match next {
            Some(card) => self.reach(&card, adds),
            None => self.commands.announce("There are no stages yet. Press A to add one."),
        }
    }

    /// Goes round the links that have the same stage at this end.
    fn next_link(self, end: fn(&Link) -> &String) {
        let current = self.editor.selected_link.get_untracked();
        let Some(stage) = current.as_ref().map(|link| end(link).clone()).or_else(|| self.selected().pop()) else {
            return;
        };
        let links: Vec<_> = self.own_links().into_iter().filter(|link| *end(link) == stage).collect();
        let at = links.iter().position(|link| Some(link) == current.as_ref()).map_or(0, |at| (at + 1) % links.len());
        let Some(link) = links.get(at) else { return self.commands.announce("There is no link on that side.") };
        self.editor.select_link(link.clone());
        let (from, to) = (self.title_of(&link.from.stage), self.title_of(&link.to));
        let output = output_label(&link.from.output).map(|name| format!(", output {name},")).unwrap_or_default();
        let is_watched = self.scene.read_untracked().wire_of(link).is_some_and(|wire| wire.is_watched);
        let rules = if is_watched { " It has rules." } else { "" };
        self.commands.announce(format!("Link from {from}{output} to {to}, {} of {}.{rules}", at + 1, links.len()));
        if let Some(area) = untrack(|| self.selected_area()) {
            self.viewport.show(area);
        }
    }

    fn own_links(self) -> Vec<Link> {
        self.scene.read_untracked().links.values().filter_map(|wire| wire.own.clone()).collect()
    }

    /// `Trash, Destination. 1 link in, 0 links out. 1 issue: …`
    fn describe(self, card: &str) -> String {
        let scene = self.scene.read_untracked();
        let kind = scene.face_of(card).map(|face| face.kind()).unwrap_or_default();
        let count = |end: fn(&Link) -> &String| {
            let touches = |link: &&Link| end(link) == card || scene.own_stage(end(link)) == card;
            format::plural(scene.links.keys().filter(touches).count(), "link")
        };
        let (entering, leaving) = (count(|link| &link.to), count(|link| &link.from.stage));
        let issues = untrack(|| self.editor.blockers_of(Some(card)));
        let first =
            issues.first().map(|first| format!(" {}: {}", format::plural(issues.len(), "issue"), wording(first)));
        format!("{}, {kind}. {entering} in, {leaving} out.{}", self.title_of(card), first.unwrap_or_default())
    }

    pub(super) fn open_properties(self) {
        self.editor.show_properties();
        // The panel for a new selection is drawn first.
        request_animation_frame(focus_dock);
    }

    pub(super) fn switch_pane(self) {
        if self.viewport.frame.get_untracked().is_some_and(|frame| frame.matches(":focus-within").unwrap_or(false)) {
            focus_dock();
        } else {
            self.focus();
        }
    }
}

fn focus_dock() {
    let find = |selector| document().query_selector(selector).ok()??.dyn_into::<HtmlElement>().ok();
    let first = [".dock [role=tab][aria-selected=true]", ".dock-body button:enabled", ".dock button:enabled"]
        .into_iter()
        .find_map(find);
    first.and_then(|first| first.focus().ok());
}
