//! The frame through which a scene is seen, and the camera that pans and zooms it.

use icondata_lu::{LuMaximize, LuMinus, LuPlus};
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{MouseEvent, ResizeObserver, WheelEvent};

use super::{Camera, Point, Rect, Scene};
use crate::kit::IconButton;

const ZOOM_STEP: f64 = 1.25;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub frame: NodeRef<html::Div>,
    pub scene: Memo<Scene>,
    camera: RwSignal<Camera>,
    keeps_fitting: StoredValue<bool>,
}

impl Viewport {
    pub fn new(scene: Memo<Scene>) -> Self {
        let viewport =
            Self { frame: NodeRef::new(), scene, camera: RwSignal::default(), keeps_fitting: StoredValue::new(true) };
        let on_resize = Closure::<dyn Fn()>::new(move || viewport.keep_fit());
        let observer = StoredValue::new_local(ResizeObserver::new(on_resize.into_js_value().unchecked_ref()).ok());
        Effect::new(move |_| {
            observer.get_value().zip(viewport.frame.get()).map(|(observer, frame)| observer.observe(&frame))
        });
        on_cleanup(move || observer.try_get_value().flatten().iter().for_each(ResizeObserver::disconnect));
        viewport
    }

    pub fn camera(self) -> Camera {
        self.camera.get()
    }

    /// The frame's box in the window.
    pub fn area(self) -> Rect {
        let Some(rect) = self.frame.get_untracked().map(|frame| frame.get_bounding_client_rect()) else {
            return Rect::default();
        };
        Rect { corner: Point::new(rect.left(), rect.top()), size: Point::new(rect.width(), rect.height()) }
    }

    /// The point of the scene under this point of the window.
    pub fn to_scene(self, in_window: Point) -> Point {
        self.camera.get_untracked().to_scene(in_window - self.area().corner)
    }

    pub fn fit(self) {
        let bounds = self.scene.read_untracked().bounds();
        self.camera.set(bounds.map(|bounds| Camera::fitting(bounds, self.area().size)).unwrap_or_default());
        self.keeps_fitting.set_value(true);
    }

    /// Fits the scene again, unless someone has moved the camera since it was last fitted.
    pub fn keep_fit(self) {
        if self.keeps_fitting.try_get_value() == Some(true) {
            self.fit();
        }
    }

    /// Brings a stage into view, if it is not.
    pub fn show(self, stage: &str) {
        if let Some(area) = self.scene.read_untracked().cards.get(stage).map(|card| card.area()) {
            self.steer(|camera| camera.showing(area, self.area().size));
        }
    }

    pub fn pan(self, by: Point) {
        self.steer(|camera| camera.panned(by));
    }

    /// The wheel pans. With Ctrl or ⌘, which is also how browsers report a pinch, it zooms.
    pub fn on_wheel(self, event: &WheelEvent) {
        event.prevent_default();
        let pixels = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 20.0 };
        let delta = Point::new(event.delta_x(), event.delta_y()).scaled(-pixels);
        if event.ctrl_key() || event.meta_key() {
            let factor = (delta.y / 100.0).exp().clamp(1.0 / ZOOM_STEP, ZOOM_STEP);
            self.steer(|camera| camera.zoomed(factor, pointer_of(event) - self.area().corner));
        } else {
            self.pan(delta);
        }
    }

    fn zoom(self, factor: f64) {
        self.steer(|camera| camera.zoomed(factor, self.area().size.scaled(0.5)));
    }

    fn steer(self, change: impl FnOnce(Camera) -> Camera) {
        let before = self.camera.get_untracked();
        let after = change(before);
        if after != before {
            self.keeps_fitting.set_value(false);
            self.camera.set(after);
        }
    }
}

/// Where in the window an event happened.
pub fn pointer_of(event: &MouseEvent) -> Point {
    Point::new(event.client_x().into(), event.client_y().into())
}

#[component]
pub fn ZoomControls(viewport: Viewport) -> impl IntoView {
    view! {
        <div class="canvas-tools zoom" on:pointerdown=|event| event.stop_propagation()>
            <IconButton icon=LuMinus label="Zoom out" on_click=move || viewport.zoom(1.0 / ZOOM_STEP) />
            <span class="zoom-level">{move || format!("{:.0}%", viewport.camera().zoom * 100.0)}</span>
            <IconButton icon=LuPlus label="Zoom in" on_click=move || viewport.zoom(ZOOM_STEP) />
            <IconButton icon=LuMaximize label="Fit to view" on_click=move || viewport.fit() />
        </div>
    }
}
