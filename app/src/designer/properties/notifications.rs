//! Whom the pipeline tells of its states and its alerts.

use leptos::prelude::*;
use millrace_model::notifications::fields;
use serde_json::Value;

use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Fields, UnknownSettings};

pub const NOTIFICATIONS: &str = "notifications";

#[component]
pub fn Notifications() -> impl IntoView {
    let editor = Editor::expect();
    let store = move |value: Value| {
        editor.edit(|document, _| document.notifications = value.as_object().cloned().unwrap_or_default());
    };
    let binding = Binding::new(None, NOTIFICATIONS, move || editor.logic.read().notifications.clone().into(), store);
    view! {
        <p class="muted">"The hub sends these for the pipeline’s jobs. " {crate::local::hub_or_engine("A preview or a test run sends nothing.", "A run that is started here sends nothing.")}</p>
        <UnknownSettings binding fields=fields() />
        <Fields binding fields=fields() />
    }
    .into_any()
}
