//! Pipelines to look at rather than edit.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::Counts;
use web_sys::{KeyboardEvent, PointerEvent};

use super::{
    CameraTools, Diagram, Handlers, Highlights, Part, Point, Scene, Viewport, arrow_of, busy_outputs,
    place_if_unplaced, pointer_of,
};

/// How many pixels an arrow key pans.
const KEY_STEP: f64 = 64.0;

/// A pipeline as it runs, with the stages of its fragments. Fills its parent, which must have a height.
#[component]
pub fn PipelineView(
    pipeline: Pipeline,
    catalog: Arc<Catalog>,
    #[prop(into)] counts: Signal<Counts>,
    #[prop(into)] running: Signal<bool>,
    /// Draws something on the card of this id.
    badge: Callback<String, AnyView>,
    /// What to write on the links that leave a stage by the output at this place.
    link_label: Callback<(String, usize), Option<String>>,
    /// Gives the address of a stage's error records.
    errors_at: Callback<String, String>,
) -> impl IntoView {
    let boxes = pipeline.boxes().map(|(outer, _)| outer.id.clone()).collect();
    let viewport = viewport_of(pipeline, catalog, boxes);
    let counts = Memo::new(move |_| Some(counts.get()));
    let flowing = busy_outputs(viewport.scene, counts, running);
    let labels = link_labels(&viewport.scene.read_untracked(), link_label);
    view! { <Window viewport><Diagram viewport counts flowing badge errors_at>{labels}</Diagram></Window> }.into_any()
}

fn link_labels(scene: &Scene, label: Callback<(String, usize), Option<String>>) -> Vec<AnyView> {
    let labels = scene.links.iter().filter_map(|(link, wire)| {
        let (stage, middle) = (link.from.stage.clone(), wire.curve.middle().0);
        let output = scene.cards.get(&stage)?.outputs.iter().position(|name| *name == link.from.output)?;
        let text = move || label.run((stage.clone(), output));
        Some(view! { <span class="link-label" data-to=link.to.clone() style:transform=middle.translation()>{text}</span> }.into_any())
    });
    labels.collect()
}

/// How a stage differs from another version of its pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Moved,
}

impl Mark {
    fn chip(self) -> impl IntoView {
        let word = match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Moved => "moved",
        };
        view! { <span class="stage-mark" data-mark=word>{word}</span> }
    }
}

/// A pipeline whose stages can be chosen. Fills its parent, which must have a height.
#[component]
pub fn Picture(
    pipeline: Pipeline,
    catalog: Arc<Catalog>,
    /// By stage id.
    #[prop(optional)]
    marks: HashMap<String, Mark>,
    #[prop(optional)] selected: RwSignal<Option<String>>,
    /// A run's. They are of the stages inside fragments, so with them every box is open.
    #[prop(optional)]
    counts: Option<Memo<Counts>>,
) -> impl IntoView {
    let open = pipeline.boxes().filter(|_| counts.is_some()).map(|(outer, _)| outer.id.clone()).collect();
    let (viewport, counts) = (viewport_of(pipeline, catalog, open), Signal::derive(move || Some(counts?.get())));
    let highlights = Highlights {
        selected: Memo::new(move |_| selected.get().into_iter().collect::<HashSet<_>>()).into(),
        ..Highlights::default()
    };
    let on_select = Callback::new(move |part| {
        if let Part::Stage(id) = part {
            selected.set(Some(id));
        }
    });
    let show = move |id: &Option<String>, _: Option<&_>, _| {
        if let Some(area) = id.as_ref().and_then(|id| viewport.scene.read_untracked().area_of(id)) {
            viewport.show(area);
        }
    };
    Effect::watch(move || selected.get(), show, false);
    let handlers = Handlers { on_select, on_press: None };
    let badge = Callback::new(move |id: String| marks.get(&id).map(|mark| mark.chip()).into_any());
    view! { <Window viewport><Diagram viewport counts highlights handlers badge /></Window> }.into_any()
}

fn viewport_of(mut pipeline: Pipeline, catalog: Arc<Catalog>, open: Vec<String>) -> Viewport {
    place_if_unplaced(&mut pipeline);
    Viewport::new(Memo::new(move |_| Scene::of(&pipeline, &catalog, &open)))
}

/// The frame of a diagram, which pans and zooms it.
#[component]
pub fn Window(
    viewport: Viewport,
    #[prop(default = "Pipeline")] label: &'static str,
    children: Children,
) -> impl IntoView {
    let held_at = StoredValue::new(None::<Point>);
    let hold = move |event: PointerEvent| {
        held_at.set_value(Some(pointer_of(&event)));
        viewport.frame.get().and_then(|frame| frame.set_pointer_capture(event.pointer_id()).ok());
    };
    let drag = move |event: PointerEvent| {
        if let Some(before) = held_at.get_value() {
            held_at.set_value(Some(pointer_of(&event)));
            viewport.pan(pointer_of(&event) - before);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some(direction) = arrow_of(&event) {
            event.prevent_default();
            viewport.pan(direction.scaled(-KEY_STEP));
        }
    };
    view! {
        <div
            node_ref=viewport.frame
            class="canvas"
            role="group"
            aria-label=label
            tabindex="0"
            on:pointerdown=hold
            on:pointermove=drag
            on:lostpointercapture=move |_| { held_at.try_set_value(None); }
            on:keydown=on_key
            // The plain wheel is left to scroll the page.
            on:wheel=move |event| {
                if event.ctrl_key() || event.meta_key() {
                    viewport.on_wheel(&event);
                }
            }
        >
            {children()}
            <CameraTools viewport />
        </div>
    }
    .into_any()
}
