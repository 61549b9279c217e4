//! The frame through which a scene is seen, and the camera that pans and zooms it.

use icondata_lu::{LuMap, LuMaximize, LuMinus, LuPlus};
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{KeyboardEvent, MouseEvent, ResizeObserver, WheelEvent};

use super::minimap::Minimap;
use super::{Camera, Point, Rect, Scene};
use crate::kit::{Icon, IconButton};

const ZOOM_STEP: f64 = 1.25;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub frame: NodeRef<html::Div>,
    pub scene: Memo<Scene>,
    camera: RwSignal<Camera>,
    size: RwSignal<Point>,
    keeps_fitting: StoredValue<bool>,
}

impl Viewport {
    pub fn new(scene: Memo<Scene>) -> Self {
        let (camera, size, keeps_fitting) = (RwSignal::default(), RwSignal::default(), StoredValue::new(true));
        let viewport = Self { frame: NodeRef::new(), scene, camera, size, keeps_fitting };
        let on_resize = Closure::<dyn Fn()>::new(move || {
            if !size.is_disposed() {
                size.set(viewport.area().size);
                viewport.keep_fit();
            }
        });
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

    pub fn size(self) -> Point {
        self.size.get()
    }

    /// The part of the scene that shows.
    pub fn visible(self) -> Rect {
        let camera = self.camera();
        Rect::between(camera.to_scene(Point::default()), camera.to_scene(self.size()))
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

    pub fn to_window(self, in_scene: Point) -> Point {
        self.camera.get_untracked().to_frame(in_scene) + self.area().corner
    }

    /// The length in the scene of this many pixels of the screen.
    pub fn length_of(self, pixels: f64) -> f64 {
        pixels / self.camera.get_untracked().zoom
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

    /// Leaves the camera where it is, whatever becomes of the scene.
    pub fn hold_still(self) {
        self.keeps_fitting.set_value(false);
    }

    /// Brings a part of the scene into view, if it is not.
    pub fn show(self, area: Rect) {
        let size = self.area().size;
        // A frame that is folded away has no room to show anything in.
        if size.y > 0.0 {
            self.steer(|camera| camera.showing(area, size));
        }
    }

    pub fn centre_on(self, point: Point) {
        self.steer(|camera| camera.panned(self.size.get_untracked().scaled(0.5) - camera.to_frame(point)));
    }

    pub fn pan(self, by: Point) {
        self.steer(|camera| camera.panned(by));
    }

    /// The wheel pans, sideways with Shift. With Ctrl or ⌘, which is also how browsers report a pinch, it zooms.
    pub fn on_wheel(self, event: &WheelEvent) {
        event.prevent_default();
        let pixels = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 20.0 };
        let delta = Point::new(event.delta_x(), event.delta_y()).scaled(-pixels);
        if event.ctrl_key() || event.meta_key() {
            let factor = (delta.y / 100.0).exp().clamp(1.0 / ZOOM_STEP, ZOOM_STEP);
            self.steer(|camera| camera.zoomed(factor, pointer_of(event) - self.area().corner));
        } else if event.shift_key() && delta.x == 0.0 {
            self.pan(Point::new(delta.y, 0.0));
        } else {
            self.pan(delta);
        }
    }

    pub fn zoom_in(self) {
        self.zoom(ZOOM_STEP);
    }

    pub fn zoom_out(self) {
        self.zoom(1.0 / ZOOM_STEP);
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

/// The direction of an arrow key.
pub fn arrow_of(event: &KeyboardEvent) -> Option<Point> {
    match event.key().as_str() {
        "ArrowLeft" => Some(Point::new(-1.0, 0.0)),
        "ArrowRight" => Some(Point::new(1.0, 0.0)),
        "ArrowUp" => Some(Point::new(0.0, -1.0)),
        "ArrowDown" => Some(Point::new(0.0, 1.0)),
        _ => None,
    }
}

/// The zoom buttons and the minimap. Until someone says otherwise, that shows while part of the scene does not.
#[component]
pub fn CameraTools(viewport: Viewport) -> impl IntoView {
    let (wanted, is_held) = (RwSignal::new(None::<bool>), RwSignal::new(false));
    let bounds = Memo::new(move |_| viewport.scene.read().bounds());
    let has_map = Memo::new(move |_| {
        let visible = viewport.visible().grown(8.0);
        let is_cut_off = |all: Rect| !visible.contains(all.corner) || !visible.contains(all.far_corner());
        wanted
            .get()
            .unwrap_or_else(|| is_held.get() || (viewport.size().y > 0.0 && bounds.get().is_some_and(is_cut_off)))
    });
    view! {
        <div class="camera-tools" on:pointerdown=|event| event.stop_propagation()>
            <Show when=move || has_map.get()><Minimap viewport is_held /></Show>
            <div class="canvas-tools">
                <IconButton icon=LuMinus label="Zoom out" on_click=move || viewport.zoom_out() />
                <span class="zoom-level">{move || format!("{:.0}%", viewport.camera().zoom * 100.0)}</span>
                <IconButton icon=LuPlus label="Zoom in" on_click=move || viewport.zoom_in() />
                <IconButton icon=LuMaximize label="Fit to view" on_click=move || viewport.fit() />
                <button
                    type="button"
                    class="btn ghost icon-only"
                    title="Minimap"
                    aria-label="Minimap"
                    aria-pressed=move || has_map.get().to_string()
                    on:click=move |_| wanted.set(Some(!has_map.get_untracked()))
                >
                    <Icon icon=LuMap />
                </button>
            </div>
        </div>
    }
    .into_any()
}
