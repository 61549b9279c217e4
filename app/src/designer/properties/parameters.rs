//! The pipeline's parameters and their default values.

use icondata_lu::{LuPlus, LuX};
use leptos::prelude::*;
use millrace_model::secrets;
use serde_json::Value;

use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Issues, TextInput, TextStyle, focus_place};
use crate::kit::{Icon, IconButton, Toasts, unique_id};

#[component]
pub fn Parameters() -> impl IntoView {
    let editor = Editor::expect();
    // The model says which parameters the hub would seal, if they had a value.
    let secret_places = Memo::new(move |_| {
        let mut filled = editor.logic.get();
        filled.parameters.values_mut().for_each(|value| *value = "value".to_owned());
        secrets::slots(&filled, &editor.catalog.read()).into_iter().map(|slot| slot.field).collect::<Vec<_>>()
    });
    let add = move |_| {
        let name = editor.edit(|document, _| {
            let name = (1..)
                .map(|number| format!("PARAMETER_{number}"))
                .find(|name| !document.parameters.contains_key(name))?;
            document.parameters.insert(name.clone(), String::new());
            Some(name)
        });
        name.iter().map(|name| place_of(name)).for_each(focus_place);
    };
    let row = move |at| view! { <Parameter at secret_places /> };
    view! {
        <p class="help-text">
            "Write " <code>"${NAME}"</code> " in a setting to use a parameter. A job can override its default."
        </p>
        <For each=move || 0..editor.document.read().parameters.len() key=|at| *at children=row />
        <button type="button" class="btn small add" on:click=add><Icon icon=LuPlus />"Add parameter"</button>
    }
}

fn place_of(name: &str) -> String {
    format!("parameters.{name}")
}

#[component]
fn Parameter(at: usize, secret_places: Memo<Vec<String>>) -> impl IntoView {
    let (editor, toasts) = (Editor::expect(), Toasts::expect());
    let entry = move || {
        let document = editor.document.read();
        document.parameters.get_index(at).map(|(name, value)| (name.clone(), value.clone())).unwrap_or_default()
    };
    let (name, value) = (Memo::new(move |_| entry().0), Memo::new(move |_| entry().1));
    let rename = move |name: String| {
        if editor.edit(|document, _| document.parameters.replace_index(at, name.trim().to_owned()).is_err()) {
            toasts.error(format!("There is already a parameter named “{}”. Choose another name.", name.trim()));
        }
    };
    let set_value = move |text: String| {
        editor.edit(|document, _| document.parameters.get_index_mut(at).map(|(_, value)| *value = text));
    };
    let remove = move || drop(editor.edit(|document, _| document.parameters.shift_remove_index(at)));
    let is_secret = move || secret_places.read().contains(&place_of(&name.read()));
    view! {
        <div class="parameter" data-place=move || place_of(&name.read())>
            <TextInput
                id=unique_id("parameter")
                label=Some(format!("Name of parameter {}", at + 1))
                style=TextStyle::Key
                placeholder=Some("NAME".to_owned())
                value=name
                invalid=false
                on_change=rename
            />
            <TextInput
                id=unique_id("parameter")
                label=Some(format!("Default of parameter {}", at + 1))
                style=Signal::derive(move || if is_secret() { TextStyle::Secret } else { TextStyle::Plain })
                placeholder=Some("Default value".to_owned())
                value
                invalid=false
                on_change=set_value
            />
            <IconButton icon=LuX label=format!("Remove parameter {}", at + 1) on_click=remove />
            {move || view! { <Issues binding=Binding::new(None, place_of(&name.read()), Value::default, drop) /> }}
        </div>
    }
    .into_any()
}
