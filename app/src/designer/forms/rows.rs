//! Lists and tables. Entries and rows are keyed by their position, so that typing in one never rebuilds it.

use icondata_lu::{LuArrowDown, LuArrowUp, LuChevronRight, LuPlus, LuX};
use leptos::prelude::*;
use millrace_model::{Field, Kind};
use serde_json::Value;

use super::focus::focus_in_place;
use super::{Binding, Control, Fields, Issues, UnknownSettings, focus_place, read_only};
use crate::designer::prose::prose;
use crate::kit::{Icon, IconButton, unique_id};

/// What takes the focus after a move: the same button of the same item, or the other one at the end of the list.
const UP_FIRST: &[&str] = &[":scope > .item-tools > .up > :enabled", ":scope > .item-tools > .down > :enabled"];
const DOWN_FIRST: &[&str] = &[UP_FIRST[1], UP_FIRST[0]];

#[component]
pub fn List(binding: Binding, entry: Field) -> impl IntoView {
    let blank = if entry.kind == Kind::Boolean { Value::Bool(false) } else { Value::from("") };
    let label = entry.label.clone();
    let item = move |at: usize| {
        let (item, name, id) = (binding.item(at), format!("{} {}", entry.label, at + 1), unique_id("entry"));
        view! {
            <div class="list-entry" data-place=item.place()>
                <Control binding=item field=entry.clone() id=id.clone() name=Some(name.clone()) />
                <ItemTools binding at name />
                <Issues binding=item control=id />
            </div>
        }
        .into_any()
    };
    view! {
        <For each=move || 0..binding.item_count() key=|at| *at children=item />
        <AddButton binding label text="Add" new_item=move |_| blank.clone() />
    }
}

#[component]
pub fn Table(binding: Binding, field: Field, columns: Vec<Field>) -> impl IntoView {
    let label = field.label.clone();
    let explained = columns.iter().filter(|column| !column.help.is_empty());
    let legend = explained.map(|column| view! { <dt>{column.label.clone()}</dt><dd>{prose(&column.help)}</dd> });
    let legend = Some(legend.collect_view()).filter(|legend| !legend.is_empty()).map(|legend| {
        view! {
            <details class="advanced column-help">
                <summary><Icon icon=LuChevronRight />"About the columns"</summary>
                <dl>{legend}</dl>
            </details>
        }
    });
    let row = move |at: usize| {
        let row = binding.item(at);
        view! {
            <div class="table-row" role="group" aria-label=format!("Row {}", at + 1) data-place=row.place()>
                <div class="cells">
                    <Fields binding=row fields=columns.clone() />
                    <UnknownSettings binding=row fields=columns.clone() />
                    <Issues binding=row />
                </div>
                <ItemTools binding at name="row".to_owned() />
            </div>
        }
        .into_any()
    };
    view! {
        <For each=move || 0..binding.item_count() key=|at| *at children=row />
        <div class="table-foot">
            <AddButton binding label text="Add row" new_item=move |rows| field.new_row(rows) />
            {legend}
        </div>
    }
}

/// Moves and removes one item of `binding`.
#[component]
fn ItemTools(binding: Binding, at: usize, name: String) -> impl IntoView {
    let read_only = read_only();
    let move_to = move |other: usize| {
        binding.edit_items(|items| items.swap(at, other));
        focus_in_place(binding.place_of_item(other), if other < at { UP_FIRST } else { DOWN_FIRST });
    };
    let remove = move || {
        let was_last = at + 1 == untrack(|| binding.item_count());
        binding.edit_items(|items| drop(items.remove(at)));
        if was_last {
            focus_in_place(binding.place(), &[":scope > .setting-control > .add, :scope > * > .table-foot > .add"]);
        }
    };
    let is_last = Signal::derive(move || at + 1 >= binding.item_count());
    move || {
        (!read_only.get()).then(|| {
            view! {
                <div class="item-tools">
                    <span class="up">
                        <IconButton icon=LuArrowUp label=format!("Move {name} up") disabled={at == 0} on_click=move || move_to(at - 1) />
                    </span>
                    <span class="down">
                        <IconButton icon=LuArrowDown label=format!("Move {name} down") disabled=is_last on_click=move || move_to(at + 1) />
                    </span>
                    <IconButton icon=LuX label=format!("Remove {name}") on_click=remove />
                </div>
            }
            .into_any()
        })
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
        let place = binding.place_of_item(binding.item_count());
        binding.edit_items(|items| items.push(new_item(items)));
        focus_place(place);
    };
    view! {
        <button type="button" class="btn small add" aria-label=format!("{text} to {label}") disabled=read_only() on:click=add>
            <Icon icon=LuPlus />
            {text}
        </button>
    }
}
