//! A stage's choice of a connection, and a connection's own form.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::connection::{ConnectionValues, reference, referenced_id};
use millrace_model::{Catalog, ChoiceOption, Verdict, validate_connection};
use serde_json::Value;

use super::control::Choice;
use super::{Binding, Fields};
use crate::connections::use_connections;
use crate::designer::editor::Editor;

pub fn connection_choice(binding: Binding, connection_type: String, id: String, invalid: Signal<bool>) -> AnyView {
    let offered = use_connections(connection_type);
    let options = Memo::new(move |_| {
        let option = |value: String, label: &str| ChoiceOption { value, label: label.to_owned() };
        let known = offered.value.get().into_iter().flatten().map(|it| option(reference(&it.id), &it.name));
        let mut all: Vec<_> =
            [option(String::new(), "None: use the settings below")].into_iter().chain(known).collect();
        let chosen = binding.text();
        if referenced_id(&chosen).is_some() && all.iter().all(|option| option.value != chosen) {
            let unknown =
                crate::local::hub_or_engine("One that is not shared with you, or is deleted", "One of the hub's");
            let is_loaded = offered.value.read().is_some();
            all.push(option(chosen, if is_loaded { unknown } else { "…" }));
        }
        all
    });
    (move || view! { <Choice binding options=options.get() id=id.clone() name=None invalid /> }).into_any()
}

/// `findings` are a hub's or an engine's, about these values.
pub fn connection_form(
    values: RwSignal<ConnectionValues>,
    catalog: Signal<Arc<Catalog>>,
    findings: Signal<Verdict>,
) -> AnyView {
    // The controls ask it for the functions to offer.
    provide_context(Editor::new(
        RwSignal::new(ConnectionValues::default().as_document()),
        catalog,
        Signal::stored(false),
    ));
    let verdict = Memo::new(move |_| {
        let own = validate_connection(&values.read(), &catalog.read());
        if own.is_valid() { findings.get() } else { own }
    });
    let store = move |settings: Value| values.write().settings = settings.as_object().cloned().unwrap_or_default();
    let read = move || values.read().settings.clone().into();
    let binding = Binding::new(Some(ConnectionValues::STAGE.to_owned()), "", read, store).judged_by(verdict);
    let connection_type = Memo::new(move |_| values.read().connection_type.clone());
    let fields = Memo::new(move |_| catalog.read().connection(&connection_type.read()).map(|it| it.fields.clone()));
    let form = move || match fields.get() {
        Some(fields) => view! { <Fields binding fields /> }.into_any(),
        None => view! { <p class="muted">"This engine lacks this type of connection. Choose another engine."</p> }
            .into_any(),
    };
    view! { <div class="form">{form}</div> }.into_any()
}
