//! The values of a pipeline's parameters: asking for them, and showing them.

use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_model::secrets::{is_secret_name, referenced_id};

use crate::kit::TextField;

/// A field for each of the `defaults`. `overrides` holds the values that differ from those.
#[component]
pub fn ParameterFields(defaults: Parameters, overrides: RwSignal<Parameters>) -> impl IntoView {
    // What was typed for another version carries over where the names agree.
    overrides.write().retain(|name, _| defaults.contains_key(name));
    let field = move |(name, default): (String, String)| {
        let first = overrides.read_untracked().get(&name).unwrap_or(&default).clone();
        let kind = if is_secret_name(&name) || referenced_id(&first).is_some() { "password" } else { "text" };
        let (label, value) = (name.clone(), RwSignal::new(first));
        Effect::new(move |_| match value.get() {
            text if text == default => overrides.write().shift_remove(&name),
            text => overrides.write().insert(name.clone(), text),
        });
        view! { <TextField label value kind /> }
    };
    (!defaults.is_empty())
        .then(|| {
            let fields = defaults.into_iter().map(field).collect_view();
            view! { <fieldset class="field parameters"><legend>"Parameters"</legend>{fields}</fieldset> }
        })
        .into_any()
}

/// A reference to a secret would tell the reader nothing.
pub fn parameter_value(value: &str) -> AnyView {
    match referenced_id(value) {
        Some(_) => view! { <span class="muted">"A stored secret"</span> }.into_any(),
        None => view! { <code>{value.to_owned()}</code> }.into_any(),
    }
}
