//! The map on the canvas: its counts and marks, and the drags that move cards and draw links.

use std::collections::HashSet;

use icondata_lu::LuWaypoints;
use leptos::ev;
use leptos::prelude::*;
use millrace_model::Port;
use millrace_protocol::{MapEdit, MapLink, MapNodeType};
use web_sys::{KeyboardEvent, PointerEvent};

use super::health::per_second;
use super::scene::{link_of, scene_of};
use super::sheet::{Selection, Sheet};
use crate::canvas::{Curve, Diagram, Handlers, Highlights, Link, Part, Point, Viewport, Window, pointer_of};
use crate::jobs::job_path;
use crate::kit::EmptyState;

/// A press that strays fewer pixels than this is a click.
const SLACK: f64 = 4.0;
/// How many pixels from a card's input a link may be let go.
const REACH: f64 = 24.0;

/// A card that is being moved, or a link that is being drawn from one. Its points are the scene's.
#[derive(Clone, PartialEq)]
struct Drag {
    node: String,
    is_link: bool,
    start: Point,
    at: Point,
}

#[component]
pub fn Board(sheet: Sheet) -> impl IntoView {
    let Sheet { topology, health, selection, is_editable, .. } = sheet;
    let is_flowing =
        move |link: &MapLink| health.traffic(link).and_then(|(_, rate)| rate).is_some_and(|rate| rate > 0.0);
    let viewport = Viewport::new(Memo::new(move |_| scene_of(&topology.read().map, &is_flowing)));
    let bounds = Memo::new(move |_| viewport.scene.read().bounds());
    Effect::watch(move || bounds.get(), move |_, _, _| viewport.keep_fit(), false);
    // A map whose nodes come or go is shown whole again.
    let nodes = Memo::new(move |_| topology.read().map.nodes.len());
    Effect::watch(move || nodes.get(), move |_, _, _| viewport.fit(), false);
    let drag = RwSignal::new(None::<Drag>);
    follow_drags(sheet, viewport, drag);

    let on_select = Callback::new(move |part| match part {
        Part::Stage(id) | Part::Output(Port { stage: id, .. }) => selection.set(Some(Selection::Node(id))),
        Part::Link(link) => selection.set(Some(Selection::Link(link))),
    });
    let on_press = Callback::new(move |(part, event): (Part, PointerEvent)| {
        let at = viewport.to_scene(pointer_of(&event));
        let held = match &part {
            Part::Stage(id) => Some((id.clone(), false)),
            Part::Output(port) => Some((port.stage.clone(), true)),
            Part::Link(_) => None,
        };
        let held = held.filter(|_| event.button() == 0 && is_editable.get_untracked());
        drag.set(held.map(|(node, is_link)| Drag { node, is_link, start: at, at }));
        on_select.run(part);
    });
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "Escape" if drag.read_untracked().is_some() => drag.set(None),
        "Escape" => selection.set(None),
        "Delete" | "Backspace" if is_editable.get_untracked() => sheet.remove_selection(),
        _ => {}
    };
    let badge = Callback::new(move |id: String| {
        let own = id.clone();
        let is_job =
            Memo::new(move |_| topology.read().map.node(&own).is_some_and(|it| it.node_type == MapNodeType::Job));
        (move || is_job.get().then(|| health.marks(id.clone()))).into_any()
    });
    let counts = Signal::derive(move || Some(health.counts()));
    let errors_at = Callback::new(|job: String| format!("{}?tab=errors", job_path(&job)));
    let (handlers, highlights) = (Handlers { on_select, on_press: Some(on_press) }, highlights(sheet, viewport, drag));
    let loose_link = move || {
        let Drag { node, at: to, .. } = drag.get().filter(|drag| drag.is_link)?;
        let curve = Curve { from: viewport.scene.read().output_point(&Port::main(node))?, to };
        Some(view! { <svg class="links loose"><path class="link-line" d=curve.svg_path() /></svg> })
    };
    let links = move || topology.read().map.links.iter().map(link_of).collect::<Vec<_>>();
    let invitation = move || {
        let text = "Add jobs, and the systems that they read and write are drawn for you.";
        bounds.read().is_none().then(|| view! { <EmptyState icon=LuWaypoints title="An empty map" text /> })
    };
    view! {
        <div class="map-canvas board" class:read-only=move || !is_editable.get() on:keydown=on_key>
            <Window viewport label="Map">
                <Diagram viewport counts highlights handlers badge errors_at>
                    <For each=links key=Clone::clone children=move |link| rate_label(sheet, viewport, highlights, link) />
                    {loose_link}
                </Diagram>
                {invitation}
            </Window>
        </div>
    }
    .into_any()
}

/// A stage that has several systems is counted as a whole, so none of its links has a rate of its own.
fn rate_label(sheet: Sheet, viewport: Viewport, highlights: Highlights, link: Link) -> AnyView {
    let link = StoredValue::new(link);
    let is_faded = move || highlights.is_link_faded(&link.read_value());
    let own = Memo::new(move |_| {
        let map = &sheet.topology.read().map;
        let own = map.links.iter().find(|other| link_of(other) == *link.read_value())?;
        let job = if map.node(&own.from)?.node_type == MapNodeType::Job { &own.from } else { &own.to };
        let of_job = map.links.iter().filter(|other| *other != own && (other.from == *job || other.to == *job));
        of_job.flat_map(|other| &other.stages).all(|stage| !own.stages.contains(stage)).then(|| own.clone())
    });
    let place = move || Some(viewport.scene.read().links.get(&*link.read_value())?.curve.middle().0.translation());
    let text = move || sheet.health.traffic(own.read().as_ref()?)?.1.filter(|_| !is_faded()).map(per_second);
    view! { <span class="link-label" style:transform=place>{text}</span> }.into_any()
}

fn highlights(sheet: Sheet, viewport: Viewport, drag: RwSignal<Option<Drag>>) -> Highlights {
    let traced = Memo::new(move |_| {
        let (direction, start, topology) = (sheet.tracing.get()?, sheet.selected_node()?.id, sheet.topology.read());
        let reached = topology.map.reach(&[&start], direction).into_keys().map(str::to_owned);
        Some(reached.chain([start.clone()]).collect::<HashSet<_>>())
    });
    let selected_link = Memo::new(move |_| match sheet.selection.get()? {
        Selection::Link(link) => Some(link),
        Selection::Node(_) => None,
    });
    let carried = move || drag.get().filter(|drag| !drag.is_link && drag.at != drag.start);
    Highlights {
        selected: Memo::new(move |_| sheet.selected_node().map(|node| node.id).into_iter().collect()).into(),
        selected_link: selected_link.into(),
        link_target: Memo::new(move |_| Some((target_of(viewport, drag.read().as_ref()?)?, true))).into(),
        carried: Memo::new(move |_| carried().map(|drag| drag.node).into_iter().collect()).into(),
        carried_by: Signal::derive(move || carried().map(|drag| drag.at - drag.start).unwrap_or_default()),
        traced: traced.into(),
        ..Highlights::default()
    }
}

/// The card that a link would lead to if it were let go now.
fn target_of(viewport: Viewport, drag: &Drag) -> Option<String> {
    let scene = viewport.scene.read_untracked();
    scene
        .link_target(drag.at, viewport.length_of(REACH))
        .filter(|id| drag.is_link && *id != drag.node)
        .map(str::to_owned)
}

/// A drag may stray anywhere in the window.
fn follow_drags(sheet: Sheet, viewport: Viewport, drag: RwSignal<Option<Drag>>) {
    let on_move = move |event: PointerEvent| {
        let Some(held) = drag.get_untracked() else { return };
        let at = viewport.to_scene(pointer_of(&event));
        if held.at != held.start || at.distance_to(held.start) > viewport.length_of(SLACK) {
            drag.set(Some(Drag { at, ..held }));
        }
    };
    let on_release = move |_| {
        let Some(held) = drag.get_untracked() else { return };
        let corner = viewport.scene.read_untracked().cards.get(&held.node).map(|card| card.corner);
        if let Some(to) = target_of(viewport, &held) {
            sheet.edit(MapEdit::Link { from: held.node, to });
        } else if let Some(corner) = corner.filter(|_| !held.is_link && held.at != held.start) {
            viewport.hold_still();
            sheet.edit(MapEdit::Move { node: held.node, to: (corner + held.at - held.start).on_grid() });
        }
        drag.set(None);
    };
    let listeners = [
        window_event_listener(ev::pointermove, on_move),
        window_event_listener(ev::pointerup, on_release),
        window_event_listener(ev::pointercancel, move |_| drag.set(None)),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}
