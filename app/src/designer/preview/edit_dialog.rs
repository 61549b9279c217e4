//! The dialog in which a record's values, types and header attributes are edited.

use std::sync::Arc;

use icondata_lu::{LuPlus, LuX};
use indexmap::IndexMap;
use leptos::prelude::*;
use millrace_protocol::RecordView;
use serde_json::Value;

use super::Previewer;
use super::edits::{Edit, RecordKey};
use super::lines::{Side, is_container};
use super::values::{self, TYPES};
use crate::kit::{Dialog, DialogActions, ErrorBanner, Icon, IconButton, SearchField, SubmitButton, unique_id};

const FIELDS_IN_VIEW: usize = 100;
/// A text box that holds more makes the page stall.
const MAX_EDITABLE_BYTES: usize = 100_000;

/// A value as it is being typed.
#[derive(Clone, PartialEq)]
struct Typed {
    text: String,
    type_name: String,
    is_null: bool,
}

impl Typed {
    fn value(&self) -> Result<Value, String> {
        if self.is_null { Ok(Value::Null) } else { values::parse(&self.text, &self.type_name) }
    }
}

/// The fields that differ from the record's, by path.
type Changed = RwSignal<IndexMap<String, Typed>>;

#[component]
pub fn EditDialog(
    label: String,
    key: RecordKey,
    record: Arc<RecordView>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (previewer, changed, search) = (Previewer::expect(), Changed::default(), RwSignal::new(String::new()));
    let attributes = RwSignal::new(Vec::from_iter(record.attributes.clone()));
    let (record, key, was_tried) = (StoredValue::new(record), StoredValue::new(key), RwSignal::new(false));
    let fields = Memo::new(move |_| editable_fields(&record.read_value(), &search.read()));
    let edit = move || edit_of(&record.read_value(), &changed.read(), &attributes.read());
    let fault = Signal::derive(move || was_tried.get().then(edit)?.err());
    let finish = move |then_run: bool| {
        let Ok(edit) = untrack(edit) else { return was_tried.set(true) };
        previewer.edits.write().add(key.get_value(), edit);
        if then_run {
            previewer.run_with_changes();
        }
        on_close.run(());
    };
    let row = move |(path, original)| view! { <FieldRow path original changed on_enter=move || finish(true) /> };
    let note = move || match fields.read().len() {
        0 => Some("No field that can be edited has such a path.".to_owned()),
        1..=FIELDS_IN_VIEW => None,
        _ => Some(format!("These are the first {FIELDS_IN_VIEW} fields. Search for any other.")),
    };
    view! {
        <Dialog
            title=format!("Edit {label}")
            description="The stages that follow get the edited record. The source is not changed."
            wide=true
            on_close
            on_submit=move || finish(true)
        >
            <SearchField label="Search the fields" value=search />
            <div class="record-edits" role="group" aria-label="Fields">
                <For each=move || fields.get().into_iter().take(FIELDS_IN_VIEW) key=|(path, _)| path.clone() children=row />
                {move || note().map(|note| view! { <p class="field-note">{note}</p> })}
            </div>
            <Attributes attributes />
            <div class="record-edit-fault"><ErrorBanner message=fault /></div>
            <DialogActions on_cancel=on_close>
                <button type="button" class="btn" title="Keep the change, to edit more records first" on:click=move |_| finish(false)>
                    "Apply"
                </button>
                <SubmitButton busy=false>"Run With Changes"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

#[component]
fn FieldRow(path: String, original: Typed, changed: Changed, #[prop(into)] on_enter: Callback<()>) -> impl IntoView {
    let (id, name, path) = (unique_id("value"), path.clone(), StoredValue::new(path));
    let typed = RwSignal::new(changed.read_untracked().get(&name).unwrap_or(&original).clone());
    let original = StoredValue::new(original);
    let change = move |change: &dyn Fn(&mut Typed)| {
        typed.update(change);
        match typed.get_untracked() {
            typed if typed == *original.read_value() => changed.write().shift_remove(&*path.read_value()),
            typed => changed.write().insert(path.get_value(), typed),
        };
    };
    let fault = Memo::new(move |_| typed.read().value().err());
    let option = move |name: &'static str| view! { <option prop:selected=move || typed.read().type_name == name>{name}</option> };
    let on_key = move |event: web_sys::KeyboardEvent| {
        // Enter submits, as in any input. It is a text area so that a value keeps its line breaks.
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() {
            event.prevent_default();
            on_enter.run(());
        }
    };
    let note_id = format!("{id}-note");
    view! {
        <div class="record-edit">
            <label for=id.clone() class="mono truncate" title=name.clone()>{name.clone()}</label>
            <textarea
                id=id.clone()
                class="input mono"
                rows="1"
                spellcheck="false"
                aria-describedby=note_id.clone()
                aria-invalid=move || fault.read().is_some().then_some("true")
                disabled=move || typed.read().is_null
                prop:value=typed.get_untracked().text
                on:input=move |event| change(&|typed| typed.text = event_target_value(&event))
                on:keydown=on_key
            ></textarea>
            <select
                class="input"
                aria-label=format!("Type of {name}")
                on:change=move |event| change(&|typed| typed.type_name = event_target_value(&event))
            >
                {TYPES.map(option)}
            </select>
            <label class="null">
                <input
                    type="checkbox"
                    aria-label=format!("{name} is null")
                    prop:checked=move || typed.read().is_null
                    on:change=move |event| change(&|typed| typed.is_null = event_target_checked(&event))
                />
                "null"
            </label>
            <p id=note_id.clone() class="field-note field-error">{fault}</p>
        </div>
    }
    .into_any()
}

#[component]
fn Attributes(attributes: RwSignal<Vec<(String, String)>>) -> impl IntoView {
    let row = move |at: usize| {
        let input = move |label: &str, part: fn(&mut (String, String)) -> &mut String| {
            let text = move || attributes.read().get(at).cloned().map(|mut pair| part(&mut pair).clone());
            let store = move |event| *part(&mut attributes.write()[at]) = event_target_value(&event);
            let label = format!("{label} of attribute {}", at + 1);
            view! { <input class="input mono" aria-label=label prop:value=move || text().unwrap_or_default() on:input=store /> }
        };
        let remove = move || drop(attributes.write().remove(at));
        view! {
            <div class="record-edit attribute">
                {input("Name", |(name, _)| name)}
                {input("Value", |(_, value)| value)}
                <IconButton icon=LuX label=format!("Remove attribute {}", at + 1) on_click=remove />
            </div>
        }
    };
    view! {
        <div class="record-edits" role="group" aria-label="Header attributes">
            <h3>"Header attributes"</h3>
            <For each=move || 0..attributes.read().len() key=|at| *at children=row />
            <button type="button" class="btn small" on:click=move |_| attributes.write().push(Default::default())>
                <Icon icon=LuPlus />
                "Add attribute"
            </button>
        </div>
    }
    .into_any()
}

/// Those in view, and one more if there is one.
fn editable_fields(record: &RecordView, search: &str) -> Vec<(String, Typed)> {
    let (side, search) = (Side::alone(record), search.trim().to_lowercase());
    let nodes = side.nodes(|_| false).filter(|node| !is_container(node.value));
    let fields = nodes.filter(|node| node.path.to_lowercase().contains(&search)).filter_map(|node| {
        let type_name = side.type_at(&node.path);
        let text = values::text(node.value, type_name);
        let is_editable = TYPES.contains(&type_name) && text.len() <= MAX_EDITABLE_BYTES;
        is_editable.then(|| (node.path, Typed { text, type_name: type_name.to_owned(), is_null: node.value.is_null() }))
    });
    fields.take(FIELDS_IN_VIEW + 1).collect()
}

fn edit_of(record: &RecordView, fields: &IndexMap<String, Typed>, pairs: &[(String, String)]) -> Result<Edit, String> {
    let mut edit = Edit::default();
    for (path, typed) in fields {
        let value = typed.value().map_err(|remedy| format!("{path} is not a valid {}. {remedy}", typed.type_name))?;
        edit.fields.insert(path.clone(), (value, typed.type_name.clone()));
    }
    let mut attributes = IndexMap::new();
    for (name, value) in pairs.iter().filter(|(name, value)| !name.is_empty() || !value.is_empty()) {
        if name.is_empty() {
            return Err(format!("Give a name to the attribute that holds “{value}”."));
        } else if attributes.insert(name, value).is_some() {
            return Err(format!("Two attributes are named “{name}”. Rename one."));
        } else if record.attributes.get(name) != Some(value) {
            edit.attributes.insert(name.clone(), Some(value.clone()));
        }
    }
    let removed = record.attributes.keys().filter(|name| !attributes.contains_key(name));
    edit.attributes.extend(removed.map(|name| (name.clone(), None)));
    Ok(edit)
}
