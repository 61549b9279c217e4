//! Tables, and lists that the hub searches and pages.

use icondata_lu::{LuChevronLeft, LuChevronRight, LuSearchX};
use leptos::prelude::*;
use millrace_protocol::{ListQuery, Page, Subject};

use super::loaded;
use crate::api::{Call, Live, Remote};
use crate::kit::{EmptyState, IconButton, SearchField, format};

const PAGE_SIZE: u32 = 50;

/// Each column is a heading and its cells' class. The heading of an `actions` column is for screen readers only.
pub fn table(label: &'static str, columns: &'static [(&'static str, &'static str)], rows: AnyView) -> AnyView {
    let heading = |&(text, class): &(&'static str, &'static str)| {
        view! { <th scope="col" class=class><span class:sr-only=class == "actions">{text}</span></th> }
    };
    view! {
        <div class="table-scroll">
            <table class="table" aria-label=label>
                <thead><tr>{columns.iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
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

/// One page of a searchable list, kept current.
pub struct Listing<T: 'static> {
    /// The page, and the search that it answers.
    pub remote: Remote<(Page<T>, String)>,
    search: RwSignal<String>,
    offset: RwSignal<u32>,
}

impl<T: Clone + PartialEq + Send + Sync + 'static> Listing<T> {
    pub fn new(subject: Subject, list: fn(&ListQuery) -> Call<Page<T>>) -> Self {
        let (live, search, offset) = (Live::expect(), RwSignal::new(String::new()), RwSignal::new(0));
        Effect::watch(move || search.track(), move |_, _, _| offset.set(0), false);
        let remote = Remote::new(move || {
            live.track(subject);
            let text = search.read().trim().to_owned();
            let search = (!text.is_empty()).then(|| text.clone());
            let page = list(&ListQuery { search, offset: Some(offset.get()), limit: Some(PAGE_SIZE) });
            async move { Ok((page.await?, text)) }
        });
        // The last entry of the last page was deleted.
        Effect::new(move || {
            if remote.with(|(page, _)| page.items.is_empty()) == Some(true) && offset.get_untracked() > 0 {
                offset.update(|offset| *offset = offset.saturating_sub(PAGE_SIZE));
            }
        });
        Self { remote, search, offset }
    }

    /// `empty` is shown in place of everything while the list has no entries at all.
    pub fn view(
        self,
        search_label: &'static str,
        empty: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
        table: impl Fn(Signal<Vec<T>>) -> AnyView + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let Self { remote, search, offset } = self;
        loaded(remote, move |answer| {
            let total = Memo::new(move |_| answer.read().0.total);
            let nothing_found = Memo::new(move |_| total.get() == 0);
            let nothing_at_all = Memo::new(move |_| nothing_found.get() && answer.read().1.is_empty());
            let results = move || match nothing_found.get() {
                true => view! { <EmptyState icon=LuSearchX title="No matches" text="No name contains that text." /> }
                    .into_any(),
                false => untrack(|| table(Signal::derive(move || answer.read().0.items.clone()))),
            };
            let content = move || match nothing_at_all.get() {
                true => untrack(empty),
                false => view! {
                    <div class="card-header">
                        <SearchField label=search_label value=search />
                        <Pager offset total />
                    </div>
                    {results}
                }
                .into_any(),
            };
            view! { <section class="card">{content}</section> }.into_any()
        })
    }
}

#[component]
fn Pager(offset: RwSignal<u32>, total: Memo<u64>) -> impl IntoView {
    let end = move || total.get().min((offset.get() + PAGE_SIZE).into());
    let range = move || {
        let [first, last, total] = [u64::from(offset.get()) + 1, end(), total.get()].map(format::count);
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
                    disabled=Signal::derive(move || offset.get() == 0)
                    on_click=move || *offset.write() -= PAGE_SIZE
                />
                <IconButton
                    icon=LuChevronRight
                    label="Next page"
                    disabled=Signal::derive(move || end() == total.get())
                    on_click=move || *offset.write() += PAGE_SIZE
                />
            </nav>
        </Show>
    }
}
