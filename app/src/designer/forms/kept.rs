//! What a document holds that no form describes. It is shown as it is, and can be removed but not edited.

use leptos::prelude::*;
use millrace_model::secrets::referenced_id;
use millrace_model::{Field, Settings, Unsupported};
use serde_json::Value;

use super::binding::text_of;
use super::{Binding, read_only};
use crate::kit::{Banner, Tone};

#[component]
pub fn KeptSettings(settings: Settings) -> impl IntoView {
    let entry = |(name, value): (String, Value)| {
        let text = match &value {
            Value::String(text) if referenced_id(text).is_some() => "Saved secret".to_owned(),
            Value::Array(_) | Value::Object(_) => format!("{value:#}"),
            _ => text_of(&value),
        };
        view! { <dt>{name}</dt><dd>{text}</dd> }
    };
    view! { <dl class="kept-settings">{settings.into_iter().map(entry).collect_view()}</dl> }
}

/// The members of `binding` that `fields` does not name.
#[component]
pub fn UnknownSettings(binding: Binding, fields: Vec<Field>) -> impl IntoView {
    let unknown = Memo::new(move |_| {
        binding.with_members(|members| {
            let unknown = members.iter().filter(|(name, _)| !fields.iter().any(|field| field.name == **name));
            unknown.map(|(name, value)| (name.clone(), value.clone())).collect::<Settings>()
        })
    });
    let entry = move |(name, value): (String, Value)| {
        let (place, text) = (binding.place_of(&name), format!("The authoring engine has no setting named “{name}”."));
        let settings = Settings::from_iter([(name.clone(), value)]);
        let on_remove = move || binding.edit_members(|members| drop(members.shift_remove(&name)));
        view! { <Removable place tone=Tone::Warning text settings on_remove /> }
    };
    move || unknown.get().into_iter().map(entry).collect_view()
}

#[component]
pub fn UnsupportedEntries(entries: Memo<Vec<Unsupported>>, on_remove: Callback<usize>) -> impl IntoView {
    let entry = move |(at, Unsupported { feature, harmless, settings })| {
        let (tone, text) = if harmless {
            (Tone::Neutral, format!("Kept, but without effect: {feature}."))
        } else {
            (Tone::Warning, format!("Not supported: {feature}. Remove it to run the pipeline without it."))
        };
        view! {
            <Removable place=format!("unsupported[{at}]") tone text settings on_remove=move || on_remove.run(at) />
        }
    };
    move || entries.get().into_iter().enumerate().map(entry).collect_view()
}

#[component]
fn Removable(
    place: String,
    tone: Tone,
    text: String,
    settings: Settings,
    on_remove: impl Fn() + Send + 'static,
) -> impl IntoView {
    let original = (!settings.is_empty()).then(|| {
        view! { <details><summary>"What is kept"</summary><KeptSettings settings /></details> }
    });
    view! {
        <div class="removable" data-place=place>
            <Banner tone>
                <p>{text}</p>
                <button type="button" class="btn small" disabled=read_only() on:click=move |_| on_remove()>"Remove"</button>
                {original}
            </Banner>
        </div>
    }
    .into_any()
}
