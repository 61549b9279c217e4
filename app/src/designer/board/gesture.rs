//! What the pointer is in the middle of, and what letting go does. The document changes only then, in one step.

use std::collections::HashSet;
use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{LinkRefusal, Port, Role, StageDefinition};

use super::Board;
use super::adding::{Addition, Join, passes_records};
use crate::canvas::{CARD_SIZE, Link, Part, Point, Rect};

/// A press that travels fewer pixels than this is a click.
const CLICK_SLACK: f64 = 4.0;
/// How many pixels from an input a link snaps to it, and from a link a stage does.
const SNAP_REACH: f64 = 28.0;
/// A carried card that is this close to another's row or column joins it.
const ALIGN_REACH: f64 = 7.0;
/// Within this many pixels of the canvas's edge a drag pans, at up to this many pixels a frame.
const EDGE: f64 = 28.0;
const EDGE_SPEED: f64 = 14.0;

#[derive(Clone, PartialEq)]
pub enum Gesture {
    /// A click on the background selects nothing; one that only pans keeps the selection.
    Pan {
        from_background: bool,
    },
    /// Carries the selection, by the card that was pressed.
    Move {
        grip: String,
    },
    /// From an output as the scene names it.
    Link {
        from: Port,
    },
    SelectArea,
    Place(Arc<StageDefinition>),
}

/// Where the link that is being drawn would go if it were let go now.
#[derive(Clone, PartialEq)]
pub struct Aim {
    pub card: String,
    pub refusal: Option<LinkRefusal>,
}

#[derive(Clone, Copy, Default)]
struct Press {
    in_window: Point,
    in_scene: Point,
    /// A link that was started with a click goes on with the button up.
    is_down: bool,
}

/// Each fact has a signal of its own, so that a move of the pointer wakes only what follows the pointer.
#[derive(Clone, Copy, Default)]
pub struct Hand {
    /// The gesture, once it is more than a click.
    pub doing: RwSignal<Option<Gesture>>,
    /// In the window.
    pub at: RwSignal<Point>,
    pub carried: RwSignal<HashSet<String>>,
    pub carried_by: RwSignal<Point>,
    pub aim: RwSignal<Option<Aim>>,
    pub splice_target: RwSignal<Option<Link>>,
    /// The area that is being drawn, and the stages that letting go would select.
    pub area: RwSignal<Option<Rect>>,
    pub within: RwSignal<Vec<String>>,
    /// Where in the window the pointer is, while it is over the canvas.
    pub hover: StoredValue<Option<Point>>,
    pressed: StoredValue<Option<(Gesture, Press)>>,
    is_panning: StoredValue<bool>,
}

impl Hand {
    pub fn is_busy(self) -> bool {
        self.pressed.read_value().is_some()
    }

    pub fn cancel(self) {
        self.pressed.set_value(None);
        put(self.doing, None);
        put(self.carried, HashSet::new());
        put(self.carried_by, Point::default());
        put(self.aim, None);
        put(self.splice_target, None);
        put(self.area, None);
        put(self.within, Vec::new());
    }
}

fn put<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if *signal.read_untracked() != value {
        signal.set(value);
    }
}

impl Board {
    /// With no part, the background was pressed. `adds` is for a press that adds to the selection.
    pub(super) fn press(self, part: Option<Part>, at: Point, adds: bool) {
        self.focus();
        if matches!(*self.hand.doing.read_untracked(), Some(Gesture::Link { .. })) {
            return self.move_to(at);
        }
        let pan = Gesture::Pan { from_background: part.is_none() };
        let starts_link = |port: &Port| !self.is_read_only() && self.scene.read_untracked().own_port(port).is_some();
        let gesture = match part {
            None if adds => Gesture::SelectArea,
            None => pan,
            Some(Part::Output(from)) if starts_link(&from) => Gesture::Link { from },
            Some(Part::Stage(id) | Part::Output(Port { stage: id, .. })) if adds => return self.toggle(&id),
            Some(Part::Stage(id) | Part::Output(Port { stage: id, .. })) => {
                // One of several stays among them until it is let go, so that all can be carried.
                if self.is_read_only() || !self.is_selected(&id) {
                    self.editor.select_stage(Some(id.clone()));
                }
                if self.is_read_only() { pan } else { Gesture::Move { grip: id } }
            }
            Some(Part::Link(link)) => {
                self.editor.select_link(link);
                pan
            }
        };
        self.begin(gesture, at);
    }

    pub(super) fn begin(self, gesture: Gesture, at: Point) {
        self.hand.cancel();
        let press = Press { in_window: at, in_scene: self.viewport.to_scene(at), is_down: true };
        self.hand.pressed.set_value(Some((gesture, press)));
        self.hand.at.set(at);
    }

    pub(super) fn move_to(self, at: Point) {
        let Some((gesture, press)) = self.hand.pressed.get_value() else { return };
        if self.hand.doing.read_untracked().is_none() {
            if press.in_window.distance_to(at) < CLICK_SLACK {
                return;
            }
            if matches!(gesture, Gesture::Move { .. }) {
                let selected = self.editor.selected_stages.get_untracked();
                self.hand.carried.set(self.scene.read_untracked().with_contents(&selected));
            }
            self.hand.doing.set(Some(gesture.clone()));
        }
        if matches!(gesture, Gesture::Pan { .. }) {
            self.viewport.pan(at - self.hand.at.get_untracked());
        }
        self.hand.at.set(at);
        self.follow(&gesture, press);
        if !self.hand.is_panning.get_value() {
            self.pan_at_edge();
        }
    }

    /// Brings up to date what the gesture would do, after the pointer or the camera has moved.
    fn follow(self, gesture: &Gesture, press: Press) {
        let (hand, scene) = (self.hand, self.scene.read_untracked());
        let (point, reach) = (self.viewport.to_scene(hand.at.get_untracked()), self.viewport.length_of(SNAP_REACH));
        // Zoomed far out, the reach on the screen would span several rows.
        let link_near = |point| scene.link_near(point, reach.min(CARD_SIZE.y)).cloned();
        match gesture {
            Gesture::Pan { .. } => {}
            Gesture::Move { grip } => {
                let Some(area) = scene.area_of(grip) else { return };
                let by = self.snapped(area.corner + point - press.in_scene) - area.corner;
                put(hand.carried_by, by);
                put(hand.splice_target, self.loose_stage().and_then(|_| link_near(area.centre() + by)));
            }
            Gesture::Link { from } => {
                let card = scene.link_target(point, reach).filter(|card| *card != from.stage);
                if card != hand.aim.read_untracked().as_ref().map(|aim| aim.card.as_str()) {
                    let (document, catalog) =
                        (self.editor.document.read_untracked(), self.editor.catalog.read_untracked());
                    let refusal =
                        |card| document.check_link(&catalog, &scene.own_port(from)?, scene.own_stage(card)).err();
                    hand.aim.set(card.map(|card| Aim { card: card.to_owned(), refusal: refusal(card) }));
                }
            }
            Gesture::SelectArea => {
                let area = Rect::between(press.in_scene, point);
                let touched = scene.cards.iter().filter(|(_, card)| card.area().overlaps(area));
                let mut within: Vec<_> = touched.map(|(id, _)| scene.own_stage(id).to_owned()).collect();
                within.dedup();
                hand.area.set(Some(area));
                put(hand.within, within);
            }
            Gesture::Place(definition) => {
                let can_splice = passes_records(definition) && self.viewport.area().contains(hand.at.get_untracked());
                put(hand.splice_target, can_splice.then(|| link_near(point)).flatten());
            }
        }
    }

    /// On the grid, or in line with a card that is not.
    fn snapped(self, corner: Point) -> Point {
        let (scene, carried) = (self.scene.read_untracked(), self.hand.carried.read_untracked());
        let others = || scene.cards.iter().filter(|(id, _)| !carried.contains(*id)).map(|(_, card)| card.corner);
        let along = |axis: fn(Point) -> f64| {
            let in_line = others().map(axis).find(|other| (other - axis(corner)).abs() <= ALIGN_REACH);
            in_line.unwrap_or_else(|| axis(corner.on_grid().into()))
        };
        Point::new(along(|point| point.x), along(|point| point.y))
    }

    /// The selected stage, if it passes records on and has no links, so that it could go on one.
    fn loose_stage(self) -> Option<String> {
        let (id, scene) = (self.editor.selected_stage.get_untracked()?, self.scene.read_untracked());
        let is_linked = scene.links.keys().any(|link| link.to == id || link.from.stage == id);
        let card = scene.cards.get(&id)?;
        (card.face.role == Some(Role::Processor) && !card.outputs.is_empty() && !is_linked).then_some(id)
    }

    /// Pans once a frame for as long as a drag stays near the edge, and faster the nearer it is.
    fn pan_at_edge(self) {
        let Some(pressed) = self.hand.pressed.try_get_value() else { return };
        self.hand.is_panning.set_value(false);
        let Some((gesture, press)) = pressed else { return };
        let (frame, at) = (self.viewport.area(), self.hand.at.get_untracked());
        let push = |near: f64, far: f64| {
            let depth = |gap: f64| (1.0 - gap / EDGE).clamp(0.0, 1.0);
            (EDGE_SPEED * (depth(near) - depth(far))).round()
        };
        let (near, far) = (at - frame.corner, frame.far_corner() - at);
        let by = Point::new(push(near.x, far.x), push(near.y, far.y));
        let pans = !matches!(gesture, Gesture::Pan { .. } | Gesture::Place(_)) && (press.is_down || frame.contains(at));
        if pans && by != Point::default() && self.hand.doing.read_untracked().is_some() {
            self.viewport.pan(by);
            self.follow(&gesture, press);
            self.hand.is_panning.set_value(true);
            request_animation_frame(move || self.pan_at_edge());
        }
    }

    pub(super) fn release(self) {
        let hand = self.hand;
        let Some((gesture, press)) = hand.pressed.get_value() else { return };
        let (at, is_click) = (hand.at.get_untracked(), hand.doing.read_untracked().is_none());
        let on_link = hand.splice_target.get_untracked();
        match gesture {
            Gesture::Pan { from_background: true } if is_click => self.editor.select_stage(None),
            Gesture::Move { grip } if is_click => self.editor.select_stage(Some(grip)),
            Gesture::Move { .. } => self.put_down(hand.carried_by.get_untracked(), on_link),
            Gesture::Link { .. } if is_click => {
                hand.pressed.set_value(Some((gesture.clone(), Press { is_down: false, ..press })));
                return hand.doing.set(Some(gesture));
            }
            Gesture::Link { from } => self.end_link(&from, at, press),
            Gesture::SelectArea => self.add_to_selection(hand.within.get_untracked()),
            Gesture::Place(definition) if !is_click && self.viewport.area().contains(at) => {
                self.focus();
                let join = on_link.map_or(Join::Nothing, Join::On);
                self.add(&Addition::Stage(definition), &join, Some(self.corner_under(at)));
            }
            Gesture::Pan { .. } | Gesture::Place(_) => {}
        }
        hand.cancel();
    }

    fn end_link(self, from: &Port, at: Point, press: Press) {
        let Some(port) = self.scene.read_untracked().own_port(from) else { return };
        let point = self.viewport.to_scene(at);
        let is_back_home = self.scene.read_untracked().area_of(&from.stage).is_some_and(|area| area.contains(point))
            || point.distance_to(press.in_scene) < self.viewport.length_of(SNAP_REACH);
        match self.hand.aim.get_untracked() {
            Some(aim) => {
                let to = self.scene.read_untracked().own_stage(&aim.card).to_owned();
                self.link(port, &to);
            }
            None if !is_back_home && self.viewport.area().contains(at) => {
                self.offer_stages(Join::After(port), None, at, Some(point - Point::new(0.0, CARD_SIZE.y / 2.0)));
            }
            None => {}
        }
    }
}
