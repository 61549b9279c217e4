//! The controls that the parts of a subscription's form share.

use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::kit::*;

/// An enum as the value of an option.
pub fn word(choice: impl Serialize) -> String {
    json!(choice).as_str().unwrap_or_default().to_owned()
}

pub fn chosen<T: DeserializeOwned + Default>(word: RwSignal<String>) -> T {
    serde_json::from_value(word.get().into()).unwrap_or_default()
}

pub fn select(label: &'static str, value: RwSignal<String>, options: &[(&str, &str)]) -> AnyView {
    let options: Vec<_> = options.iter().map(|(value, label)| (value.to_string(), label.to_string())).collect();
    view! { <SelectField label value options /> }.into_any()
}

/// For text of several lines.
pub fn lines(label: &'static str, value: RwSignal<String>, placeholder: &'static str, error: FieldError) -> AnyView {
    let id = unique_id("field");
    let note = move || error.message.get().map(|error| view! { <span class="field-error" role="alert">{error}</span> });
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <textarea
                id=id.clone()
                class="input mono"
                rows="3"
                spellcheck="false"
                placeholder=placeholder
                aria-describedby=format!("{id}-note")
                aria-invalid=move || error.message.read().is_some().then_some("true")
                bind:value=value
            />
            <div id=format!("{id}-note") class="field-note">{note}</div>
        </div>
    }
    .into_any()
}
