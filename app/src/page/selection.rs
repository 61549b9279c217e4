//! Choosing rows to act on together.

use icondata_lu::LuX;
use leptos::prelude::*;

use crate::kit::{IconButton, format};

/// The chosen entries. They stay chosen across pages and searches.
pub struct Selection<T: 'static> {
    chosen: RwSignal<Vec<T>>,
    id: fn(&T) -> &str,
}

impl<T> Clone for Selection<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Selection<T> {}

impl<T: Clone + PartialEq + Send + Sync + 'static> Selection<T> {
    pub fn new(id: fn(&T) -> &str) -> Self {
        Self { chosen: RwSignal::new(Vec::new()), id }
    }

    pub fn items(self) -> Vec<T> {
        self.chosen.get_untracked()
    }

    /// Lets go of entries that have been dealt with.
    pub fn release(self, ids: &[String]) {
        self.chosen.update(|chosen| chosen.retain(|item| ids.iter().all(|id| id != (self.id)(item))));
    }

    /// The heading's checkbox, for all the entries `shown`.
    pub fn heading(self, shown: Signal<Vec<T>>) -> AnyView {
        let state = Memo::new(move |_| {
            let chosen = shown.read().iter().filter(|item| self.has(item)).count();
            (chosen > 0, chosen == shown.read().len())
        });
        view! {
            <th scope="col" class="pick">
                <input
                    type="checkbox"
                    aria-label="Select all on this page"
                    prop:checked=move || state.get() == (true, true)
                    prop:indeterminate=move || state.get() == (true, false)
                    on:change=move |event| self.set(shown.get(), event_target_checked(&event))
                />
            </th>
        }
        .into_any()
    }

    pub fn cell(self, item: Memo<T>, name: fn(&T) -> &str) -> AnyView {
        view! {
            <td class="pick">
                <label>
                    <input
                        type="checkbox"
                        aria-label=move || format!("Select {}", name(&item.read()))
                        prop:checked=move || self.has(&item.read())
                        on:change=move |event| self.set(vec![item.get()], event_target_checked(&event))
                    />
                </label>
            </td>
        }
        .into_any()
    }

    /// Floats over the page while anything is chosen. Put it before the table, where the keyboard soon reaches it.
    pub fn bar(self, actions: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
        let count = Memo::new(move |_| self.chosen.read().len() as u64);
        let any = move || count.get() > 0;
        view! {
            <Show when=any>
                <div class="selection-bar" role="toolbar" aria-label="Selection">
                    <strong role="status">{move || format::count(count.get())} " selected"</strong>
                    {actions()}
                    <IconButton icon=LuX label="Clear the selection" on_click=move || self.chosen.set(Vec::new()) />
                </div>
            </Show>
        }
        .into_any()
    }

    fn has(self, item: &T) -> bool {
        self.chosen.read().iter().any(|chosen| (self.id)(chosen) == (self.id)(item))
    }

    fn set(self, items: Vec<T>, is_chosen: bool) {
        self.chosen.update(|chosen| {
            chosen.retain(|chosen| items.iter().all(|item| (self.id)(item) != (self.id)(chosen)));
            chosen.extend(items.into_iter().filter(|_| is_chosen));
        });
    }
}
