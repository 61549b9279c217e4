//! Tables.

use icondata_lu::{LuArrowDown, LuArrowUp};
use leptos::prelude::*;

use super::{Address, Order};
use crate::kit::Icon;

/// Each column is a heading and its cells' class. The heading of an `actions` column is for screen readers only.
pub fn table(label: &'static str, columns: &'static [(&'static str, &'static str)], rows: AnyView) -> AnyView {
    frame(label, columns.iter().map(|&(text, class)| heading(text, class)).collect_view().into_any(), rows)
}

/// The columns of a table that the user can sort.
pub struct Columns {
    /// As for [`table`], and then the order that a click on the heading gives: `name`, `-updated`, or none.
    pub all: &'static [(&'static str, &'static str, &'static str)],
    /// The order when the address names none.
    pub usual: &'static str,
}

/// `first` is the heading of a column of checkboxes, if there is one.
pub fn sortable_table(
    label: &'static str,
    columns: &'static Columns,
    address: Address,
    first: Option<AnyView>,
    rows: AnyView,
) -> AnyView {
    let order = Memo::new(move |_| address.order().unwrap_or_else(|| Order::parse(columns.usual)));
    let headings = columns.all.iter().map(|&(text, class, sort)| {
        if sort.is_empty() {
            return heading(text, class);
        }
        let descending = move || Some(order.get()).filter(|order| order.key == Order::parse(sort).key).map(|order| order.descending);
        let click = move |_| {
            let own = Order::parse(sort);
            address.sort(&Order { descending: descending().map_or(own.descending, |descending| !descending), ..own });
        };
        view! {
            <th scope="col" class=class aria-sort=move || descending().map(|down| if down { "descending" } else { "ascending" })>
                <button type="button" class="sorter" on:click=click>
                    {text}
                    {move || descending().map(|down| view! { <Icon icon=if down { LuArrowDown } else { LuArrowUp } /> })}
                </button>
            </th>
        }
        .into_any()
    });
    frame(label, (first, headings.collect_view()).into_any(), rows)
}

/// Builds each item's row once and updates it in place, so that a refresh keeps the focus and the selection.
pub fn rows<T>(
    items: impl Into<Signal<Vec<T>>>,
    id: fn(&T) -> &str,
    row: impl Fn(Memo<T>) -> AnyView + Clone + Send + 'static,
) -> AnyView
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let items = items.into();
    let children = move |first: T| {
        let item =
            Memo::new(move |_| items.read().iter().find(|item| id(item) == id(&first)).unwrap_or(&first).clone());
        untrack(|| row(item))
    };
    view! { <For each=move || items.get() key=move |item| id(item).to_owned() children /> }.into_any()
}

fn heading(text: &'static str, class: &'static str) -> AnyView {
    view! { <th scope="col" class=class><span class:sr-only=class == "actions">{text}</span></th> }.into_any()
}

fn frame(label: &'static str, headings: AnyView, rows: AnyView) -> AnyView {
    view! {
        <div class="table-scroll">
            <table class="table" aria-label=label>
                <thead><tr>{headings}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}
