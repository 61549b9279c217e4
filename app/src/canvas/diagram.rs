//! Draws a scene. Cards and links are keyed, so that a drag or a new count touches only what it changes.

use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, Port};
use millrace_protocol::Counts;
use web_sys::PointerEvent;

use super::card::StageCard;
use super::{Link, Viewport};

/// Something on the canvas that can be pressed.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Stage(String),
    Output(Port),
    Link(Link),
}

/// What makes a diagram editable. The diagram reports; its owner decides.
#[derive(Clone, Copy)]
pub struct Editing {
    pub selection: RwSignal<Option<Part>>,
    /// The stage under a link that is being drawn, and whether it would take the link.
    pub link_target: Signal<Option<(String, bool)>>,
    /// What is wrong with the stage of this id.
    pub problems: Callback<String, Vec<String>>,
    pub on_press: Callback<(Part, PointerEvent)>,
    /// The mark on the stage of this id was clicked.
    pub on_mark: Callback<String>,
}

impl Editing {
    pub(super) fn is_selected(self, part: &Part) -> bool {
        self.selection.read().as_ref() == Some(part)
    }

    pub(super) fn press(self, part: Part, event: PointerEvent) {
        event.stop_propagation();
        self.on_press.run((part, event));
    }
}

/// Belongs directly inside the element that `viewport.frame` refers to.
#[component]
pub fn Diagram(
    viewport: Viewport,
    #[prop(into)] counts: Signal<Option<Counts>>,
    /// The outputs that records are leaving now.
    #[prop(into, optional)]
    flowing: Signal<Vec<Port>>,
    #[prop(optional)] editing: Option<Editing>,
    /// Drawn above the cards, in the scene's coordinates.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let scene = viewport.scene;
    let link = move |link| view! { <LinkLine link viewport flowing editing /> };
    let card = move |id: String| {
        let (for_card, for_counts) = (id.clone(), id.clone());
        let card = Memo::new(move |_| scene.read().cards.get(&for_card).cloned().unwrap_or_default());
        let counts =
            Memo::new(move |_| Some(counts.read().as_ref()?.stages.get(&for_counts).cloned().unwrap_or_default()));
        view! { <StageCard id card counts editing /> }
    };
    let grid_size = move || format!("{0}px {0}px", 24.0 * viewport.camera().zoom.max(0.5));
    let grid_offset = move || format!("{}px {}px", viewport.camera().offset.x, viewport.camera().offset.y);
    view! {
        <div class="canvas-grid" style:background-size=grid_size style:background-position=grid_offset></div>
        <div class="scene" style:transform=move || viewport.camera().transform()>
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

#[component]
fn LinkLine(link: Link, viewport: Viewport, flowing: Signal<Vec<Port>>, editing: Option<Editing>) -> impl IntoView {
    let (is_for_events, link) = (link.from.output == EVENT_OUTPUT, StoredValue::new(link));
    let label = move || {
        let (scene, link) = (viewport.scene.read(), link.read_value());
        let title = |id: &String| Some(&scene.cards.get(id)?.face.title);
        let kind = if is_for_events { "Events" } else { "Link" };
        Some(format!("{kind} from {} to {}", title(&link.from.stage)?, title(&link.to)?))
    };
    let part = move || Part::Link(link.get_value());
    let curve = Memo::new(move |_| viewport.scene.read().links.get(&*link.read_value()).copied().unwrap_or_default());
    let path = move || curve.get().svg_path();
    let touches_selection = move |editing: Editing| match &*editing.selection.read() {
        Some(Part::Stage(id)) => link.with_value(|link| link.to == *id || link.from.stage == *id),
        _ => false,
    };
    view! {
        <g
            class="link"
            class:events=is_for_events
            class:flowing=move || flowing.read().contains(&link.read_value().from)
            class:selected=move || editing.is_some_and(|editing| editing.is_selected(&part()))
            class:attached=move || editing.is_some_and(touches_selection)
            role=if editing.is_some() { "button" } else { "img" }
            aria-label=label
            tabindex=editing.map(|_| 0)
            on:focus=move |_| editing.into_iter().for_each(|editing| editing.selection.set(Some(part())))
            on:pointerdown=move |event| {
                if let Some(editing) = editing {
                    editing.press(part(), event);
                }
            }
        >
            <path class="link-target" d=path />
            <path class="link-line" d=path />
        </g>
    }
    .into_any()
}
