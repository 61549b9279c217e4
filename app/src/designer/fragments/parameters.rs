//! A box's prefix, and the values that its fragment's parameters have in this pipeline.

use leptos::prelude::*;
use millrace_model::{Kind, Stage};
use serde_json::Value;

use super::PREFIX_HELP;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Issues, Setting, TextInput, TextStyle, own_field};
use crate::designer::properties::secret_places;
use crate::kit::{Toasts, unique_id};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Parameter {
    /// With its prefix.
    name: String,
    default: String,
    is_secret: bool,
    /// The titles of the other boxes that have it.
    sharers: Vec<String>,
}

#[component]
pub fn ParameterValues(stage: Memo<Stage>) -> impl IntoView {
    let editor = Editor::expect();
    // Typing a value changes none of this, and finding the secrets is too slow for each keystroke.
    let parameters = Memo::new(move |_| {
        let (stage, host) = (stage.get(), editor.logic.get_untracked());
        let secret_places = secret_places(host.clone(), &editor.catalog.read());
        let others = || host.boxes().filter(|(outer, _)| outer.id != stage.id);
        let parameter = |(name, default): (String, String)| {
            let sharers = others().filter(|(_, used)| used.prefixed_parameters().contains_key(&name));
            let sharers = sharers.map(|(outer, _)| format!("“{}”", outer.title())).collect();
            Parameter { is_secret: secret_places.contains(&place_of(&name)), name, default, sharers }
        };
        stage.fragment.iter().flat_map(|used| used.prefixed_parameters()).map(parameter).collect::<Vec<_>>()
    });
    view! {
        <Prefix stage />
        <div class="fragment-values">
            <For each=move || parameters.get() key=Clone::clone children=|parameter| view! { <ParameterValue parameter /> } />
        </div>
        <Show when=move || parameters.read().is_empty()>
            <p class="help-text">"This version of the fragment has no parameters."</p>
        </Show>
    }
    .into_any()
}

#[component]
fn Prefix(stage: Memo<Stage>) -> impl IntoView {
    let (editor, toasts, id) = (Editor::expect(), Toasts::expect(), unique_id("prefix"));
    let box_id = stage.read_untracked().id.clone();
    let binding = Binding::new(Some(box_id.clone()), "prefix", Value::default, drop);
    let on_change = move |typed: String| {
        if let Err(refusal) = editor.edit(|document, _| document.set_fragment_prefix(&box_id, typed.trim())) {
            toasts.error(refusal);
        }
    };
    view! {
        <div class="setting" data-shape="line" data-place="prefix">
            <label for=id.clone()>"Parameter prefix"</label>
            <div class="setting-control">
                <TextInput
                    id=id.clone()
                    label=None
                    style=TextStyle::Key
                    placeholder=Some("None".to_owned())
                    value=Memo::new(move |_| stage.read().fragment.iter().map(|used| used.prefix.as_str()).collect::<String>())
                    invalid=Signal::derive(move || !binding.issues().is_empty())
                    on_change
                />
                <Issues binding control=id.clone() />
            </div>
            <p id=format!("{id}-help") class="setting-help">{PREFIX_HELP}</p>
        </div>
    }
    .into_any()
}

#[component]
fn ParameterValue(parameter: Parameter) -> impl IntoView {
    let (editor, Parameter { name, default, is_secret, sharers }) = (Editor::expect(), parameter);
    let mut help = match default.as_str() {
        _ if is_secret => String::new(),
        "" => "It has no default. ".to_owned(),
        default => format!("The fragment's default is `{default}`. "),
    };
    if !sharers.is_empty() {
        help += &format!("Shared with {}.", sharers.join(", "));
    }
    let field = own_field("", &name, help.trim_end(), if is_secret { Kind::Secret } else { Kind::Text });
    let (place, own) = (place_of(&name), name.clone());
    let read = move || editor.logic.read().parameters.get(&own).unwrap_or(&default).as_str().into();
    let store = move |value: Value| {
        let text = value.as_str().unwrap_or_default().to_owned();
        editor.edit(|document, _| document.parameters.insert(name.clone(), text));
    };
    view! { <Setting binding=Binding::new(None, place, read, store) field /> }.into_any()
}

fn place_of(name: &str) -> String {
    format!("parameters.{name}")
}
