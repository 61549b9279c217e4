//! Lists that the hub searches, filters and pages.

use icondata_lu::{LuChevronLeft, LuChevronRight, LuFunnelX, LuSearchX};
use leptos::prelude::*;
use millrace_protocol::{ListQuery, Page, Subject};

use super::address::SEARCH;
use super::{Address, loaded};
use crate::api::{Call, Live, Remote};
use crate::kit::{Button, EmptyState, IconButton, SearchField, format};

const PAGE_SIZE: u32 = 50;

/// One page of a searchable list, kept current. Its search, filters and page are in the address.
pub struct Listing<T: 'static> {
    /// The page, and whether a search or a filter narrowed it.
    pub remote: Remote<(Page<T>, bool)>,
    address: Address,
    filters: &'static [&'static str],
}

impl<T> Clone for Listing<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Listing<T> {}

impl<T: Clone + PartialEq + Send + Sync + 'static> Listing<T> {
    pub fn new(subject: Subject, list: fn(&ListQuery) -> Call<Page<T>>) -> Self {
        Self::filtered(subject, Address::new(), &[], move |query| list(&query))
    }

    /// `list` reads the parameters `filters`, and any order, from the address.
    pub fn filtered(
        subject: Subject,
        address: Address,
        filters: &'static [&'static str],
        list: impl Fn(ListQuery) -> Call<Page<T>> + 'static,
    ) -> Self {
        let live = Live::expect();
        let remote = Remote::new(move || {
            live.track(subject);
            let search = address.search();
            let is_narrowed = search.is_some() || filters.iter().any(|key| address.get(key).is_some());
            let offset = (address.page() - 1).saturating_mul(PAGE_SIZE);
            let page = list(ListQuery { search, offset: Some(offset), limit: Some(PAGE_SIZE) });
            async move { Ok((page.await?, is_narrowed)) }
        });
        // The last entry of the last page was deleted, or the address names a page past the end.
        Effect::new(move |_| {
            let last = remote.with(|(page, _)| last_page(page.total))?;
            (untrack(|| address.page()) > last).then(|| address.turn_to(last))
        });
        Self { remote, address, filters }
    }

    /// `empty` is shown in place of everything while the list has no entries at all.
    pub fn view(
        self,
        search_label: &'static str,
        empty: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
        table: impl Fn(Signal<Vec<T>>) -> AnyView + Copy + Send + Sync + 'static,
    ) -> AnyView {
        self.view_with(search_label, || ().into_any(), empty, table)
    }

    /// `controls` go beside the search.
    pub fn view_with(
        self,
        search_label: &'static str,
        controls: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
        empty: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
        table: impl Fn(Signal<Vec<T>>) -> AnyView + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let Self { remote, address, filters } = self;
        let search = address.bind(SEARCH);
        let show_all =
            move || address.narrow(&filters.iter().chain([&SEARCH]).map(|key| (*key, "")).collect::<Vec<_>>());
        let no_matches = move || {
            view! {
                <EmptyState icon=LuSearchX title="No matches" text="Try other words, or fewer filters.">
                    <Button icon=LuFunnelX label="Show all" on_click=show_all />
                </EmptyState>
            }
            .into_any()
        };
        loaded(remote, move |answer| {
            let total = Memo::new(move |_| answer.read().0.total);
            let nothing_found = Memo::new(move |_| answer.read().0.total == 0);
            let nothing_at_all = Memo::new(move |_| answer.with(|(page, is_narrowed)| page.total == 0 && !is_narrowed));
            let results = move || match nothing_found.get() {
                true => no_matches(),
                false => untrack(|| table(Signal::derive(move || answer.read().0.items.clone()))),
            };
            let content = move || match nothing_at_all.get() {
                true => untrack(empty),
                false => view! {
                    <div class="card-header">
                        <div class="row"><SearchField label=search_label value=search /> {untrack(controls)}</div>
                        <Pager address total />
                    </div>
                    {results}
                }
                .into_any(),
            };
            view! { <section class="card">{content}</section> }.into_any()
        })
    }
}

/// Sets the parameter `name` of the address. `options` are pairs of a value and its label; `any` is that of none.
#[component]
pub fn FilterSelect(
    address: Address,
    name: &'static str,
    label: &'static str,
    any: &'static str,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
) -> impl IntoView {
    filter_select(address.bind(name), label, any, options)
}

/// The option that is chosen in a filter, unless that is the one for all.
pub fn chosen(filter: RwSignal<String>) -> Option<String> {
    Some(filter.get()).filter(|value| !value.is_empty())
}

/// A [`FilterSelect`] that is not kept in the address.
pub fn filter_select(
    value: RwSignal<String>,
    label: &'static str,
    any: &'static str,
    options: Signal<Vec<(String, String)>>,
) -> AnyView {
    let all = move || {
        let mut all = [vec![(String::new(), any.to_owned())], options.get()].concat();
        // An old link may name what no entry has any more.
        if all.iter().all(|(option, _)| *value.read() != *option) {
            all.push((value.get(), value.get()));
        }
        all
    };
    let option = move |(option, label): (String, String)| {
        let own = option.clone();
        view! { <option value=option prop:selected=move || *value.read() == own>{label}</option> }
    };
    view! {
        <select
            class="input filter"
            class:set=move || !value.read().is_empty()
            aria-label=label
            on:change=move |event| value.set(event_target_value(&event))
        >
            <For each=all key=Clone::clone children=option />
        </select>
    }
    .into_any()
}

#[component]
fn Pager(address: Address, total: Memo<u64>) -> impl IntoView {
    let range = move || {
        let end = u64::from(address.page()) * u64::from(PAGE_SIZE);
        let [first, last, total] =
            [end + 1 - u64::from(PAGE_SIZE), total.get().min(end), total.get()].map(format::count);
        format!("{first}–{last} of {total}")
    };
    let paged = move || total.get() > PAGE_SIZE.into();
    view! {
        <Show when=paged>
            <nav class="row muted" aria-label="Pages">
                {range}
                <IconButton
                    icon=LuChevronLeft
                    label="Previous page"
                    disabled=Signal::derive(move || address.page() == 1)
                    on_click=move || address.turn_to(address.page() - 1)
                />
                <IconButton
                    icon=LuChevronRight
                    label="Next page"
                    disabled=Signal::derive(move || address.page() >= last_page(total.get()))
                    on_click=move || address.turn_to(address.page() + 1)
                />
            </nav>
        </Show>
    }
}

fn last_page(total: u64) -> u32 {
    u32::try_from(total.div_ceil(PAGE_SIZE.into())).unwrap_or(u32::MAX).max(1)
}
