//! What pages are made of: the parts that join the kit to the API client. Their looks are in `style/pages.css`.

mod address;
mod bulk;
mod confirm;
mod list;
mod selection;
mod table;
mod window;

pub use address::{Address, Order};
pub use bulk::{BulkDialog, Outcome, outcomes};
pub use confirm::ConfirmDialog;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
pub use list::{FilterSelect, Listing, chosen, filter_select};
pub use selection::Selection;
pub use table::{Columns, rows, sortable_table, table};
pub use window::Window;

use crate::api::Remote;
use crate::kit::{ErrorBanner, Loading, set_title};

/// The heading of a page; the children are its main actions.
#[component]
pub fn PageHeader(
    title: &'static str,
    text: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    set_title(title);
    view! {
        <header class="page-header">
            <div>
                <h1>{title}</h1>
                <p class="muted">{text}</p>
            </div>
            <div class="row">{children.map(|children| children())}</div>
        </header>
    }
}

/// Shows that `remote` is loading or has failed. `content` is built once, when the first value arrives.
pub fn loaded<T>(remote: Remote<T>, content: impl Fn(Memo<T>) -> AnyView + Send + Sync + 'static) -> AnyView
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let arrived = Memo::new(move |_| remote.value.read().is_some());
    let body = move || match arrived.get().then(|| remote.value.get_untracked()).flatten() {
        Some(first) => untrack(|| content(Memo::new(move |_| remote.value.get().unwrap_or_else(|| first.clone())))),
        None => remote.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
    };
    view! { <ErrorBanner message=remote.message() on_retry=move || remote.reload() /> {body} }.into_any()
}

/// Goes to a path of the application. Unlike the router's own function, this is `Copy`.
pub fn use_go() -> Callback<String> {
    let navigate = use_navigate();
    Callback::new(move |path: String| navigate(&path, NavigateOptions::default()))
}
