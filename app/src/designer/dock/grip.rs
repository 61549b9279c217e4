//! An edge that is dragged, or moved with the arrow keys.

use std::ops::RangeInclusive;

use leptos::prelude::*;
use web_sys::{Element, KeyboardEvent, PointerEvent};

const KEY_STEP: f64 = 4.0;

/// Of the edge itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Orientation {
    Horizontal,
    Vertical,
}

#[component]
pub fn Grip(
    label: &'static str,
    orientation: Orientation,
    percent: RwSignal<u8>,
    limits: RangeInclusive<u8>,
    /// The share, from 0 to 1, that a pointer at this coordinate across the edge asks for.
    share_at: impl Fn(f64) -> Option<f64> + 'static,
) -> impl IntoView {
    let ((least, most), is_horizontal) = (limits.into_inner(), orientation == Orientation::Horizontal);
    let set = move |wanted: f64| percent.set((wanted.round() as u8).clamp(least, most));
    let hold = |event: PointerEvent| {
        // Or the drag would select text.
        event.prevent_default();
        drop(event_target::<Element>(&event).set_pointer_capture(event.pointer_id()));
    };
    let drag = move |event: PointerEvent| {
        if event_target::<Element>(&event).has_pointer_capture(event.pointer_id()) {
            let across = if is_horizontal { event.client_y() } else { event.client_x() };
            share_at(across.into()).into_iter().for_each(|share| set(share * 100.0));
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let now = f64::from(percent.get_untracked());
        match (event.key().as_str(), is_horizontal) {
            ("ArrowUp", true) | ("ArrowRight", false) => set(now + KEY_STEP),
            ("ArrowDown", true) | ("ArrowLeft", false) => set(now - KEY_STEP),
            ("Home", _) => percent.set(least),
            ("End", _) => percent.set(most),
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <div
            class="dock-grip"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if is_horizontal { "horizontal" } else { "vertical" }
            aria-valuemin=least
            aria-valuemax=most
            aria-valuenow=percent
            on:pointerdown=hold
            on:pointermove=drag
            on:keydown=on_key
        ></div>
    }
    .into_any()
}
