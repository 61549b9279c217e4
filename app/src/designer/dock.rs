//! The resizable panel under the canvas, which holds the properties or the preview.

use leptos::html;
use leptos::prelude::*;
use web_sys::{Element, KeyboardEvent, PointerEvent};

use super::editor::{Editor, Panel};
use super::preview::PreviewPanel;
use super::properties::Properties;
use crate::canvas::{Face, StageIcon};

const KEY_STEP: f64 = 32.0;

#[component]
pub fn Dock() -> impl IntoView {
    let editor = Editor::expect();
    let (dock, height) = (NodeRef::<html::Section>::new(), RwSignal::new(None::<f64>));
    let area = move || dock.get_untracked().map(|dock| dock.get_bounding_client_rect());
    let hold = |event: PointerEvent| drop(event_target::<Element>(&event).set_pointer_capture(event.pointer_id()));
    let drag = move |event: PointerEvent| {
        if event_target::<Element>(&event).has_pointer_capture(event.pointer_id()) {
            height.set(area().map(|area| (area.bottom() - f64::from(event.client_y())).max(0.0)));
        }
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowUp" => height.set(area().map(|area| area.height() + KEY_STEP)),
        "ArrowDown" => height.set(area().map(|area| area.height() - KEY_STEP)),
        _ => {}
    };
    let panel = Memo::new(move |_| editor.panel.get());
    view! {
        <section node_ref=dock class="dock" style:height=move || height.get().map(|height| format!("{height}px"))>
            <div
                class="dock-grip"
                role="separator"
                aria-label="Resize the panel"
                tabindex="0"
                on:pointerdown=hold
                on:pointermove=drag
                on:keydown=on_key
            ></div>
            {move || match panel.get() {
                Panel::Properties => view! { <Properties /> }.into_any(),
                Panel::Preview => view! { <PreviewPanel /> }.into_any(),
            }}
        </section>
    }
    .into_any()
}

#[component]
pub fn DockHeader(children: Children) -> impl IntoView {
    let editor = Editor::expect();
    let choice = move |panel: Panel, label: &'static str| {
        let is_pressed = move || (editor.panel.get() == panel).to_string();
        view! {
            <button type="button" aria-pressed=is_pressed on:click=move |_| editor.panel.set(panel)>{label}</button>
        }
    };
    view! {
        <header class="dock-header">
            {children()}
            <div class="segments" role="group" aria-label="Panel">
                {choice(Panel::Properties, "Properties")}
                {choice(Panel::Preview, "Records")}
            </div>
        </header>
    }
}

#[component]
pub fn StageHeading(id: String) -> impl IntoView {
    let editor = Editor::expect();
    let face = Memo::new(move |_| Some(Face::of(editor.document.read().stage(&id)?, &editor.catalog.read())));
    move || {
        face.get().map(|Face { title, label, role, icon }| {
            view! {
                <StageIcon shapes=icon role />
                <h2 class="truncate" title=label>{title}</h2>
            }
        })
    }
}
