//! A pipeline to watch rather than edit.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use millrace_model::{Catalog, Pipeline, Port};
use millrace_protocol::Counts;
use web_sys::PointerEvent;

use super::{Diagram, Point, Scene, Viewport, ZoomControls, place_if_unplaced, pointer_of};

/// Engines report every second, so an output whose count has stood still this long is idle.
const IDLE_AFTER: Duration = Duration::from_millis(2500);

/// Fills its parent, which must have a height.
#[component]
pub fn PipelineView(
    pipeline: Pipeline,
    catalog: Arc<Catalog>,
    #[prop(into)] counts: Signal<Counts>,
    #[prop(into)] running: Signal<bool>,
) -> impl IntoView {
    let mut pipeline = pipeline;
    place_if_unplaced(&mut pipeline);
    let viewport = Viewport::new(Memo::new(move |_| Scene::of(&pipeline, &catalog, None)));
    let counts = Memo::new(move |_| counts.get());
    let busy = busy_outputs(viewport.scene, counts);
    let flowing = Signal::derive(move || if running.get() { busy.get() } else { Vec::new() });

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
    view! {
        <div
            node_ref=viewport.frame
            class="canvas"
            role="group"
            aria-label="Pipeline"
            on:pointerdown=hold
            on:pointermove=drag
            on:lostpointercapture=move |_| { held_at.try_set_value(None); }
            // The plain wheel is left to scroll the page.
            on:wheel=move |event| {
                if event.ctrl_key() || event.meta_key() {
                    viewport.on_wheel(&event);
                }
            }
        >
            <Diagram viewport counts=Signal::derive(move || Some(counts.get())) flowing />
            <ZoomControls viewport />
        </div>
    }
    .into_any()
}

/// The outputs whose counts rose with the latest report.
fn busy_outputs(scene: Memo<Scene>, counts: Memo<Counts>) -> RwSignal<Vec<Port>> {
    let busy = RwSignal::new(Vec::new());
    let idle_timer = StoredValue::new(None::<TimeoutHandle>);
    let on_report = move |now: &Counts, before: Option<&Counts>, _| {
        let Some(before) = before else { return };
        let sent = |counts: &Counts, stage: &str, at: usize| counts.stages.get(stage)?.outputs.get(at).copied();
        let mut rising = Vec::new();
        for (stage, card) in &scene.read_untracked().cards {
            let rose =
                |(at, _): &(usize, &String)| sent(now, stage, *at).unwrap_or(0) > sent(before, stage, *at).unwrap_or(0);
            rising.extend(card.outputs.iter().enumerate().filter(rose).map(|(_, output)| Port::new(stage, output)));
        }
        busy.set(rising);
        idle_timer.get_value().iter().for_each(TimeoutHandle::clear);
        idle_timer.set_value(set_timeout_with_handle(move || drop(busy.try_set(Vec::new())), IDLE_AFTER).ok());
    };
    Effect::watch(move || counts.get(), on_report, false);
    busy
}
