//! The whole scene in small, with the part that shows outlined. Pressing or dragging on it moves the camera.

use leptos::prelude::*;
use web_sys::{Element, PointerEvent};

use super::{Camera, Card, Point, Rect, Viewport, pointer_of};

const SIZE: Point = Point::new(154.0, 72.0);
const PADDING: Point = Point::new(8.0, 8.0);
/// A few cards should not fill the map.
const MAX_SCALE: f64 = 0.12;

#[component]
pub(super) fn Minimap(viewport: Viewport, is_held: RwSignal<bool>) -> impl IntoView {
    let lens = Memo::new(move |_| {
        let (bounds, room) = (viewport.scene.read().bounds().unwrap_or_default(), SIZE - PADDING.scaled(2.0));
        let zoom = (room.x / bounds.size.x).min(room.y / bounds.size.y).min(MAX_SCALE);
        Camera { offset: SIZE.scaled(0.5) - bounds.centre().scaled(zoom), zoom }
    });
    let cards = Memo::new(move |_| {
        let (scene, lens) = (viewport.scene.read(), lens.get());
        scene.cards.values().map(Card::area).map(|area| outline(area, lens)).collect::<String>()
    });
    let steer = move |event: &PointerEvent| {
        let map = event_target::<Element>(event).get_bounding_client_rect();
        viewport.centre_on(lens.get_untracked().to_scene(pointer_of(event) - Point::new(map.left(), map.top())));
    };
    let hold = move |event: PointerEvent| {
        is_held.set(event_target::<Element>(&event).set_pointer_capture(event.pointer_id()).is_ok());
        steer(&event);
    };
    let drag = move |event: PointerEvent| {
        if is_held.get_untracked() {
            steer(&event);
        }
    };
    view! {
        <svg
            class="minimap"
            width=SIZE.x
            height=SIZE.y
            aria-hidden="true"
            on:pointerdown=hold
            on:pointermove=drag
            on:lostpointercapture=move |_| { is_held.try_set(false); }
        >
            <path class="minimap-view" d=move || outline(viewport.visible(), lens.get()) />
            <path class="minimap-cards" d=cards />
        </svg>
    }
    .into_any()
}

fn outline(area: Rect, lens: Camera) -> String {
    let (corner, size) = (lens.to_frame(area.corner), area.size.scaled(lens.zoom));
    let (width, height) = (size.x.max(1.0), size.y.max(1.0));
    format!("M{:.1} {:.1}h{width:.1}v{height:.1}h-{width:.1}z", corner.x, corner.y)
}
