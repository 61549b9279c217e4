//! The pipeline's parameters: their default values, and where each is used.

use icondata_lu::{LuArrowRight, LuPlus, LuX};
use leptos::prelude::*;
use millrace_model::assist::ParameterUse;
use millrace_model::{Catalog, Field, Issue, Kind, Pipeline, secrets};
use serde_json::Value;

use super::afresh;
use crate::designer::editor::Editor;
use crate::designer::forms::{
    Binding, Control, Issues, TextInput, TextStyle, focus, focus_place, own_field, read_only,
};
use crate::designer::issues::place_name;
use crate::kit::{Dialog, DialogActions, Icon, IconButton, Menu, MenuItem, SubmitButton, Toasts, format, unique_id};

/// The place of the button that adds one, and so of a parameter that is not declared.
const PARAMETERS: &str = "parameters";

#[component]
pub fn Parameters() -> impl IntoView {
    let editor = Editor::expect();
    let names = Memo::new(move |_| editor.logic.read().parameters.keys().cloned().collect::<Vec<_>>());
    let uses = Memo::new(move |_| editor.logic.read().parameter_uses());
    // Typing a default changes neither the names nor the uses, so this is not worked out again.
    let secret_places = Memo::new(move |_| {
        names.track();
        uses.track();
        secret_places(editor.logic.get_untracked(), &editor.catalog.read())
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
    let row = move |at| view! { <Parameter at uses secret_places /> };
    view! {
        <p class="help-text">
            "Write " <code>"${NAME}"</code> " in a setting to use a parameter. A job can override its default."
        </p>
        <For each=move || 0..names.read().len() key=|at| *at children=row />
        <div data-place=PARAMETERS>
            <button type="button" class="btn small add" disabled=read_only() on:click=add><Icon icon=LuPlus />"Add parameter"</button>
        </div>
    }
    .into_any()
}

/// The places that a hub would seal, if each parameter had a value.
pub fn secret_places(mut filled: Pipeline, catalog: &Catalog) -> Vec<String> {
    filled.parameters.values_mut().for_each(|value| *value = "value".to_owned());
    secrets::slots(&filled, catalog).into_iter().map(|slot| slot.field).collect()
}

fn place_of(name: &str) -> String {
    format!("{PARAMETERS}.{name}")
}

#[component]
fn Parameter(at: usize, uses: Memo<Vec<ParameterUse>>, secret_places: Memo<Vec<String>>) -> impl IntoView {
    let (editor, toasts, default_id) = (Editor::expect(), Toasts::expect(), StoredValue::new(unique_id("parameter")));
    let name = Memo::new(move |_| {
        editor.logic.read().parameters.get_index(at).map(|(name, _)| name.clone()).unwrap_or_default()
    });
    let place = Memo::new(move |_| place_of(&name.read()));
    let own_uses = Memo::new(move |_| {
        let name = name.get();
        uses.read().iter().filter(|found| found.parameter == name).cloned().collect::<Vec<_>>()
    });

    let read = move || editor.logic.read().parameters.get_index(at).map(|(_, value)| value.as_str()).into();
    let store = move |value: Value| {
        let text = value.as_str().unwrap_or_default().to_owned();
        editor.edit(|document, _| document.parameters.get_index_mut(at).map(|(_, value)| *value = text));
    };
    let binding = Binding::new(None, "", read, store).moving_with(place);
    let is_secret = Memo::new(move |_| secret_places.read().contains(&place.read()));
    let default = move |is_secret: bool| {
        let field = own_field("", "", "", if is_secret { Kind::Secret } else { Kind::Text });
        let field = Field { example: Some("Default value".to_owned()), ..field };
        let name = Some(format!("Default of parameter {}", at + 1));
        view! { <Control binding field id=default_id.get_value() name /> }.into_any()
    };

    let rename = move |typed: String| {
        let (old, new) = (name.get_untracked(), typed.trim());
        let (used, was_secret) = (own_uses.read_untracked().len(), is_secret.get_untracked());
        match editor.edit(|document, _| document.rename_parameter(&old, new)) {
            Err(refusal) => toasts.error(refusal),
            Ok(()) if used > 0 && old != new => {
                toasts.success(format!("Renamed “{old}” to “{new}”, also in {}.", format::plural(used, "setting")));
            }
            Ok(()) => {}
        }
        // The input that Tab was heading for is being swapped for one of another kind.
        if is_secret.get_untracked() != was_secret {
            let id = default_id.get_value();
            request_animation_frame(move || {
                document().get_element_by_id(&id).and_then(focus);
            });
        }
    };
    let is_asking = RwSignal::new(false);
    let remove = move || {
        is_asking.set(false);
        editor.edit(|document, _| document.parameters.shift_remove_index(at));
        focus_place(PARAMETERS.to_owned());
    };
    let ask = move || if own_uses.read_untracked().is_empty() { remove() } else { is_asking.set(true) };
    view! {
        <div class="parameter" data-place=place>
            <TextInput
                id=unique_id("parameter")
                label=Some(format!("Name of parameter {}", at + 1))
                style=TextStyle::Key
                placeholder=Some("NAME".to_owned())
                value=name
                invalid=false
                on_change=rename
            />
            <div class="parameter-default">{afresh(is_secret, default)}</div>
            <Uses name uses=own_uses />
            <IconButton icon=LuX label=format!("Remove parameter {}", at + 1) disabled=read_only() on_click=ask />
            <Issues binding control=default_id.get_value() />
        </div>
        <Show when=move || is_asking.get()>
            <RemoveDialog name=name.get_untracked() uses=own_uses.get_untracked() on_remove=remove on_close=move || is_asking.set(false) />
        </Show>
    }
    .into_any()
}

fn name_of(editor: Editor, found: &ParameterUse) -> String {
    let (document, catalog) = (editor.logic.read_untracked(), editor.catalog.read_untracked());
    place_name(&document, &catalog, found.stage.as_deref(), Some(&found.field))
}

/// A count that opens the list of places, each of which leads there.
#[component]
fn Uses(name: Memo<String>, uses: Memo<Vec<ParameterUse>>) -> impl IntoView {
    let editor = Editor::expect();
    let item = move |found: ParameterUse| {
        let text = name_of(editor, &found);
        let place = Issue { stage: found.stage, ..Issue::new("", "").at_field(found.field) };
        view! { <MenuItem icon=LuArrowRight on_click=move || editor.reveal(place.clone())>{text}</MenuItem> }
    };
    let count = Memo::new(move |_| uses.read().len());
    let menu = move || {
        let label = format!("Uses of {}", name.get());
        view! {
            <Menu label class="btn ghost small" trigger=move || move || format::plural(count.get(), "use")>
                {move || uses.get().into_iter().map(item).collect_view()}
            </Menu>
        }
    };
    view! {
        <div class="parameter-uses"><Show when=move || { count.get() > 0 } fallback=|| "Not used">{menu}</Show></div>
    }
    .into_any()
}

#[component]
fn RemoveDialog(
    name: String,
    uses: Vec<ParameterUse>,
    #[prop(into)] on_remove: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let editor = Editor::expect();
    let description =
        format!("It is used in {}, which will not work without it.", format::plural(uses.len(), "setting"));
    let places = uses.iter().map(|found| view! { <li>{name_of(editor, found)}</li> }).collect_view();
    view! {
        <Dialog title=format!("Remove the parameter “{name}”?") description on_close on_submit=on_remove>
            <ul class="parameter-places">{places}</ul>
            <DialogActions on_cancel=on_close><SubmitButton busy=false danger=true>"Remove"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
