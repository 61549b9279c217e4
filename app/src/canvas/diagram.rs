//! Draws a scene. Cards and links are keyed, so that a drag or a new count touches only what it changes.

use std::collections::HashSet;

use leptos::prelude::*;
use millrace_model::Port;
use millrace_protocol::Counts;
use web_sys::PointerEvent;

use super::card::{Outline, StageCard};
use super::link::LinkLine;
use super::{Link, Point, Scene, Viewport};

/// Below this zoom nothing on a card can be read, so it is drawn as a plain block.
const FAR: f64 = 0.3;
/// Up to this many carried cards get a layer each, which moves without being painted again.
const MAX_LIFTED: usize = 8;
const GRID_PITCH: f64 = 24.0;

/// Something on the canvas that can be pressed.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// A card or an open box, by its id in the scene.
    Stage(String),
    Output(Port),
    /// As the document has it.
    Link(Link),
}

/// The diagram reports; its owner decides.
#[derive(Clone, Copy)]
pub struct Handlers {
    pub on_select: Callback<Part>,
    /// An owner that takes presses also takes the keyboard, so Tab then passes the cards by.
    pub on_press: Option<Callback<(Part, PointerEvent)>>,
}

/// What stands out. Stages go by their ids in the scene, and links by the document's names.
#[derive(Clone, Copy, Default)]
pub struct Highlights {
    pub selected: Signal<HashSet<String>>,
    pub selected_link: Signal<Option<Link>>,
    /// The stage under a link that is being drawn, and whether it would take the link.
    pub link_target: Signal<Option<(String, bool)>>,
    /// The link under a stage that could be put on it.
    pub splice_target: Signal<Option<Link>>,
    pub carried: Signal<HashSet<String>>,
    pub carried_by: Signal<Point>,
    /// If there are any, all other cards and their links fade.
    pub traced: Signal<Option<HashSet<String>>>,
}

impl Highlights {
    /// Only what is carried comes to depend on the pointer.
    pub(super) fn shift_of(self, id: &str) -> Point {
        if self.carried.read().contains(id) { self.carried_by.get() } else { Point::default() }
    }

    pub fn is_link_faded(self, link: &Link) -> bool {
        self.is_faded(&link.from.stage) || self.is_faded(&link.to)
    }

    fn is_faded(self, id: &str) -> bool {
        self.traced.read().as_ref().is_some_and(|traced| !traced.contains(id))
    }

    pub(super) fn classes_of(self, id: &str) -> &'static str {
        let carried = self.carried.read();
        match &*self.link_target.read() {
            Some((target, true)) if target == id => " accepts",
            Some((target, false)) if target == id => " refuses",
            _ if carried.contains(id) && carried.len() <= MAX_LIFTED => " selected lifted",
            _ if self.selected.read().contains(id) => " selected",
            _ if self.is_faded(id) => " faded",
            _ => "",
        }
    }
}

/// What every part of one diagram needs.
#[derive(Clone, Copy)]
pub(super) struct Drawing {
    pub scene: Memo<Scene>,
    pub counts: Signal<Option<Counts>>,
    pub flowing: Signal<HashSet<Port>>,
    pub highlights: Highlights,
    pub handlers: Option<Handlers>,
    pub badge: Option<Callback<String, AnyView>>,
    pub errors_at: Option<Callback<String, String>>,
}

impl Drawing {
    pub fn takes_presses(self) -> bool {
        self.handlers.is_some_and(|handlers| handlers.on_press.is_some())
    }

    pub fn tabindex(self) -> Option<i32> {
        self.handlers.map(|_| if self.takes_presses() { -1 } else { 0 })
    }

    pub fn select(self, part: Part) {
        if let Some(handlers) = self.handlers {
            handlers.on_select.run(part);
        }
    }

    pub fn press(self, part: Part, event: PointerEvent) {
        match self.handlers.and_then(|handlers| handlers.on_press) {
            Some(on_press) => {
                event.stop_propagation();
                on_press.run((part, event));
            }
            None => self.select(part),
        }
    }
}

/// Belongs directly inside the element that `viewport.frame` refers to.
#[component]
pub fn Diagram(
    viewport: Viewport,
    #[prop(into, optional)] counts: Signal<Option<Counts>>,
    /// The outputs that records are leaving now.
    #[prop(into, optional)]
    flowing: Signal<HashSet<Port>>,
    #[prop(optional)] highlights: Highlights,
    #[prop(optional)] handlers: Option<Handlers>,
    /// Draws something on the card or open box of this id.
    #[prop(optional)]
    badge: Option<Callback<String, AnyView>>,
    /// Gives the address to which a stage's count of errors leads.
    #[prop(optional)]
    errors_at: Option<Callback<String, String>>,
    /// Drawn above the cards, in the scene's coordinates.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let scene = viewport.scene;
    let drawing = Drawing { scene, counts, flowing, highlights, handlers, badge, errors_at };
    let outline = move |id| view! { <Outline id drawing /> };
    let card = move |id| view! { <StageCard id drawing /> };
    let link = move |link| view! { <LinkLine link drawing /> };
    // The grid repeats, so a pan only slides it within one cell, and paints nothing.
    let pitch = move || (GRID_PITCH * viewport.camera().zoom.max(0.5)).round();
    let slide = move || {
        let offset = viewport.camera().offset;
        Point::new(offset.x.rem_euclid(pitch()).round(), offset.y.rem_euclid(pitch()).round()).translation()
    };
    view! {
        <div class="canvas-grid" style:background-size=move || format!("{0}px {0}px", pitch()) style:transform=slide></div>
        <div class="scene" class:far=move || viewport.camera().zoom < FAR style:transform=move || viewport.camera().transform()>
            <For each=move || keys(&scene.read().open_boxes) key=Clone::clone children=outline />
            <For each=move || keys(&scene.read().cards) key=Clone::clone children=card />
            <svg class="links"><For each=move || keys(&scene.read().links) key=Clone::clone children=link /></svg>
            {children.map(|children| children())}
        </div>
    }
    .into_any()
}

fn keys<K: Clone, V>(map: &indexmap::IndexMap<K, V>) -> Vec<K> {
    map.keys().cloned().collect()
}
