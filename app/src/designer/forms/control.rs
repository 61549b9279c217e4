//! The control for each kind of setting.

use icondata_lu::{LuArrowUp, LuPlus, LuX};
use leptos::prelude::*;
use millrace_model::{ChoiceOption, Field, Kind};
use serde_json::Value;

use super::binding::text_of;
use super::{Binding, Fields, Issues, TextInput, TextStyle, UnknownSettings};
use crate::kit::{Icon, IconButton, unique_id};

/// `id` is what the setting's `<label>` points at. The entries of a list have no label, and take `name` instead.
#[component]
pub fn Control(binding: Binding, field: Field, id: String, name: Option<String>) -> impl IntoView {
    let invalid = Signal::derive(move || !binding.issues().is_empty());
    let style = match &field.kind {
        Kind::Boolean => return view! { <Switch binding id name /> }.into_any(),
        Kind::Choice { options } => {
            return view! { <Choice binding options=options.clone() id name invalid /> }.into_any();
        }
        Kind::OutputName => {
            return view! { <output id=id class="output-name">{move || binding.text()}</output> }.into_any();
        }
        Kind::List { item } => {
            let entry = Field { kind: (**item).clone(), default: None, ..field };
            return view! { <List binding entry /> }.into_any();
        }
        Kind::Table { columns } => {
            return view! { <Table binding columns=columns.clone() field=field.clone() /> }.into_any();
        }
        Kind::Text | Kind::Integer { .. } => TextStyle::Plain,
        Kind::FieldPath | Kind::Expression { .. } => TextStyle::Code,
        Kind::LongText => TextStyle::Lines,
        Kind::Secret => TextStyle::Secret,
    };
    let is_integer = matches!(field.kind, Kind::Integer { .. });
    let placeholder = field.default.as_ref().filter(|_| is_integer).map(text_of).or(field.example);
    let on_change = move |text: String| binding.set(if is_integer { integer_value(text) } else { text.into() });
    let value = Signal::derive(move || binding.text());
    view! { <TextInput id label=name style placeholder value invalid on_change /> }.into_any()
}

/// What is no number, such as `${PORT}`, stays text for validation to judge. Nothing at all means the default.
fn integer_value(text: String) -> Value {
    match text.trim() {
        "" => Value::Null,
        digits => digits.parse::<i64>().map_or_else(|_| text.as_str().into(), Value::from),
    }
}

#[component]
fn Switch(binding: Binding, id: String, name: Option<String>) -> impl IntoView {
    view! {
        <input
            id=id
            type="checkbox"
            role="switch"
            class="switch"
            aria-label=name
            prop:checked=move || binding.value.read().as_bool() == Some(true)
            on:change=move |event| binding.set(event_target_checked(&event).into())
        />
    }
}

#[component]
fn Choice(
    binding: Binding,
    options: Vec<ChoiceOption>,
    id: String,
    name: Option<String>,
    invalid: Signal<bool>,
) -> impl IntoView {
    let values: Vec<_> = options.iter().map(|option| option.value.clone()).collect();
    // A value that is not on offer is shown as it is, rather than passed off as the first choice.
    let stray = move || {
        let text = Some(binding.text()).filter(|text| !values.contains(text))?;
        let label = if text.is_empty() { "Choose…".to_owned() } else { text };
        Some(view! { <option disabled prop:selected=true>{label}</option> })
    };
    let option = move |ChoiceOption { value, label }| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || binding.text() == own>{label}</option> }
    };
    view! {
        <select
            id=id
            class="input"
            aria-label=name
            aria-invalid=move || invalid.get().then_some("true")
            on:change=move |event| binding.set(event_target_value(&event).into())
        >
            {stray}
            {options.into_iter().map(option).collect_view()}
        </select>
    }
}

/// Entries and rows are keyed by their position, so that typing in one never rebuilds it.
#[component]
fn List(binding: Binding, entry: Field) -> impl IntoView {
    let blank = if entry.kind == Kind::Boolean { Value::Bool(false) } else { Value::from("") };
    let label = entry.label.clone();
    let item = move |at: usize| {
        let (item, name) = (binding.item(at), format!("{} {}", entry.label, at + 1));
        let remove = format!("Remove {name}");
        view! {
            <div class="list-entry" data-place=item.place()>
                <Control binding=item field=entry.clone() id=unique_id("entry") name=Some(name) />
                <IconButton icon=LuX label=remove on_click=move || binding.edit_items(|items| drop(items.remove(at))) />
                <Issues binding=item />
            </div>
        }
        .into_any()
    };
    view! {
        <For each=move || 0..binding.items().len() key=|at| *at children=item />
        <AddButton binding label text="Add" new_item=move |_| blank.clone() />
    }
}

#[component]
fn Table(binding: Binding, field: Field, columns: Vec<Field>) -> impl IntoView {
    let label = field.label.clone();
    let row = move |at: usize| {
        let row = binding.item(at);
        view! {
            <div class="table-row" role="group" aria-label=format!("Row {}", at + 1) data-place=row.place()>
                <div class="cells">
                    <Fields binding=row fields=columns.clone() />
                    <UnknownSettings binding=row fields=columns.clone() />
                    <Issues binding=row />
                </div>
                <IconButton
                    icon=LuArrowUp
                    label="Move row up"
                    disabled=at == 0
                    on_click=move || binding.edit_items(|rows| rows.swap(at - 1, at))
                />
                <IconButton
                    icon=LuX
                    label="Remove row"
                    on_click=move || binding.edit_items(|rows| drop(rows.remove(at)))
                />
            </div>
        }
        .into_any()
    };
    view! {
        <For each=move || 0..binding.items().len() key=|at| *at children=row />
        <AddButton binding label text="Add row" new_item=move |rows| field.new_row(rows) />
    }
}

#[component]
fn AddButton(
    binding: Binding,
    label: String,
    text: &'static str,
    new_item: impl Fn(&[Value]) -> Value + 'static,
) -> impl IntoView {
    let add = move |_| {
        let place = format!("{}[{}]", binding.place(), binding.items().len());
        binding.edit_items(|items| items.push(new_item(items)));
        super::focus_place(place);
    };
    view! {
        <button type="button" class="btn small add" aria-label=format!("{text} to {label}") on:click=add>
            <Icon icon=LuPlus />
            {text}
        </button>
    }
}
