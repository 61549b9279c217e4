//! Short messages that confirm an action or say why it failed.

use std::fmt::Display;
use std::time::Duration;

use icondata_lu::LuX;
use leptos::prelude::*;

use super::feedback::tone_icon;
use super::{Icon, IconButton, Tone, unique_id};

#[derive(Clone)]
struct Toast {
    id: String,
    tone: Tone,
    text: String,
}

/// The handle that shows toasts. Take it while a component is being built; use it at any time after.
#[derive(Clone, Copy, Default)]
pub struct Toasts(RwSignal<Vec<Toast>>);

impl Toasts {
    pub fn expect() -> Self {
        expect_context()
    }

    pub fn success(self, text: impl Display) {
        self.show(Tone::Success, text.to_string(), Duration::from_secs(4));
    }

    pub fn error(self, text: impl Display) {
        self.show(Tone::Danger, text.to_string(), Duration::from_secs(12));
    }

    fn show(self, tone: Tone, text: String, lifetime: Duration) {
        let id = unique_id("toast");
        self.0.update(|toasts| {
            toasts.retain(|toast| toast.text != text);
            toasts.push(Toast { id: id.clone(), tone, text });
        });
        set_timeout(move || self.dismiss(&id), lifetime);
    }

    fn dismiss(self, id: &str) {
        self.0.update(|toasts| toasts.retain(|toast| toast.id != id));
    }
}

#[component]
pub fn ToastRegion() -> impl IntoView {
    let toasts = Toasts::expect();
    let toast = move |Toast { id, tone, text }| {
        view! {
            <div class=format!("toast {}", tone.class())>
                <Icon icon=tone_icon(tone) />
                <p>{text}</p>
                <IconButton icon=LuX label="Dismiss" on_click=move || toasts.dismiss(&id) />
            </div>
        }
    };
    view! {
        <div class="toasts" role="log" aria-label="Notifications">
            <For each=move || toasts.0.get() key=|toast| toast.id.clone() children=toast />
        </div>
    }
}
