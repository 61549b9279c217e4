//! Choosing stages, and what is done to those that are chosen.

use leptos::prelude::*;
use millrace_model::{Pipeline, Position};

use super::Board;
use super::adding::{Join, join_up};
use crate::canvas::{Link, Point, Rect};
use crate::kit::format;

/// The room that the icon of a link takes.
const LINK_ICON_RADIUS: f64 = 8.0;

impl Board {
    pub(super) fn selected(self) -> Vec<String> {
        self.editor.selected_stages.get_untracked()
    }

    /// Takes the id of any card.
    pub(super) fn is_selected(self, card: &str) -> bool {
        let scene = self.scene.read_untracked();
        self.selected().iter().any(|id| id == scene.own_stage(card))
    }

    pub(super) fn toggle(self, card: &str) {
        let (id, mut selected) = (self.scene.read_untracked().own_stage(card).to_owned(), self.selected());
        match selected.iter().position(|other| *other == id) {
            Some(at) => drop(selected.remove(at)),
            None => selected.push(id),
        }
        self.editor.select_stages(selected);
    }

    pub(super) fn add_to_selection(self, ids: Vec<String>) {
        let mut selected = self.selected();
        selected.retain(|id| !ids.contains(id));
        selected.extend(ids);
        self.editor.select_stages(selected);
    }

    pub(super) fn select_all(self) {
        let all = self.editor.document.read_untracked().stages.iter().map(|stage| stage.id.clone()).collect();
        self.editor.select_stages(all);
        self.commands.announce(format!("Selected {}.", self.selection_name()));
    }

    /// Where the selected stages are, or the icon of the selected link.
    pub(super) fn selected_area(self) -> Option<Rect> {
        let scene = self.scene.read();
        let Some(link) = self.editor.selected_link.get() else {
            return scene.area_of_all(&self.editor.selected_stages.read());
        };
        let (middle, _) = scene.wire_of(&link)?.curve.middle();
        Some(Rect::between(middle, middle).grown(LINK_ICON_RADIUS))
    }

    /// `Trash`, `3 stages` or `the link from Directory to Trash`.
    pub(super) fn selection_name(self) -> String {
        match (self.editor.selected_link.get_untracked(), self.selected().as_slice()) {
            (Some(link), _) => {
                format!("the link from {} to {}", self.title_of(&link.from.stage), self.title_of(&link.to))
            }
            (None, [only]) => self.title_of(only),
            (None, several) => format::plural(several.len(), "stage"),
        }
    }

    pub(super) fn delete(self) {
        self.focus();
        self.commands.announce(format!("Deleted {}.", self.selection_name()));
        self.editor.delete_selection();
    }

    pub(super) fn delete_and_heal(self) {
        self.commands.announce(format!("Deleted {}, and linked across the gap.", self.selection_name()));
        let ids = self.selected();
        self.editor.edit(|document, _| ids.iter().for_each(|id| document.remove_and_heal(id)));
        self.editor.select_stage(None);
    }

    /// Ends a drag of the selection. A single stage may have been dropped on a link.
    pub(super) fn put_down(self, by: Point, on_link: Option<Link>) {
        let ids = self.selected();
        let joined = self.editor.edit(|document, catalog| {
            shift(document, &ids, by);
            on_link.zip(ids.first()).map_or(Ok(()), |(link, id)| join_up(document, catalog, id, &Join::On(link)))
        });
        joined.unwrap_or_else(|refusal| self.toasts.error(refusal));
    }

    pub(super) fn nudge(self, by: Point) {
        let ids = self.selected();
        self.editor.edit_in_run(Some(ids.join(" ")), |document, _| shift(document, &ids, by));
        let at = ids.last().and_then(|id| self.editor.document.read_untracked().layout.get(id).copied());
        if let Some(Position { x, y }) = at.filter(|_| !self.is_read_only()) {
            self.commands.announce(format!("Moved {} to {x}, {y}.", self.selection_name()));
            self.show_cursor();
        }
    }

    /// Gives the selected stages the least value that any of them has along an axis.
    pub(super) fn align(self, axis: fn(&mut Position) -> &mut i32) {
        let ids = self.selected();
        self.editor.edit(|document, _| {
            let chosen = document.layout.iter_mut().filter(|(id, _)| ids.contains(id));
            let values: Vec<_> = chosen.map(|(_, at)| axis(at)).collect();
            let least = values.iter().map(|value| **value).min().unwrap_or(0);
            values.into_iter().for_each(|value| *value = least);
        });
        self.commands.announce(format!("Lined up {}.", self.selection_name()));
    }

    pub(super) fn arrange(self) {
        self.editor.edit(|document, _| document.arrange());
        self.viewport.fit();
        self.commands.announce("Arranged the stages.");
    }

    /// The boxes that Expand or Collapse would change: among the selected boxes, or among all if none is selected.
    pub(super) fn boxes_to_turn(self, open: bool) -> Vec<String> {
        let (document, selected) = (self.editor.document.read(), self.editor.selected_stages.read());
        let mut boxes: Vec<_> = document.boxes().map(|(outer, _)| outer.id.clone()).collect();
        if boxes.iter().any(|id| selected.contains(id)) {
            boxes.retain(|id| selected.contains(id));
        }
        boxes.retain(|id| self.editor.open_boxes.read().contains(id) != open);
        boxes
    }

    pub(super) fn turn_boxes(self, open: bool) {
        let boxes = untrack(|| self.boxes_to_turn(open));
        let done = if open { "Expanded" } else { "Collapsed" };
        self.commands.announce(format!("{done} {}.", format::plural(boxes.len(), "fragment")));
        self.editor
            .open_boxes
            .update(|all| if open { all.extend(boxes) } else { all.retain(|id| !boxes.contains(id)) });
        // A stage inside a box that closes gives way to the box.
        if !open && self.editor.selected_inner.read_untracked().is_some() {
            self.editor.select_stages(self.selected());
        }
        self.focus();
    }
}

fn shift(document: &mut Pipeline, ids: &[String], by: Point) {
    for id in ids {
        let at = document.layout.entry(id.clone()).or_default();
        *at = (Point::from(*at) + by).into();
    }
}
