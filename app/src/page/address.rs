//! A page's state in its address, where a reload and a shared link keep it.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use web_sys::UrlSearchParams;

const PAGE: &str = "page";
pub(super) const SEARCH: &str = "search";
const SORT: &str = "sort";

/// The parameters of the address. One that is absent reads as empty, and one that is set to empty is left out.
#[derive(Clone, Copy)]
pub struct Address {
    query: Memo<String>,
    replace: Callback<String>,
}

/// A list's order: the key of a column, and its direction.
#[derive(Clone, PartialEq)]
pub struct Order {
    pub key: String,
    pub descending: bool,
}

impl Address {
    pub fn new() -> Self {
        let (location, navigate) = (use_location(), use_navigate());
        let replace = move |query: String| {
            let mark = if query.is_empty() { "" } else { "?" };
            let options = NavigateOptions { replace: true, scroll: false, ..NavigateOptions::default() };
            navigate(&format!("{}{mark}{query}", location.pathname.get_untracked()), options);
        };
        Self { query: location.search, replace: Callback::new(replace) }
    }

    pub fn get(self, key: &str) -> Option<String> {
        UrlSearchParams::new_with_str(&self.query.read()).ok()?.get(key).filter(|value| !value.is_empty())
    }

    pub fn set(self, changes: &[(&str, &str)]) {
        let Ok(parameters) = UrlSearchParams::new_with_str(&self.query.read_untracked()) else { return };
        for (key, value) in changes {
            if value.is_empty() { parameters.delete(key) } else { parameters.set(key, value) }
        }
        self.replace.run(parameters.to_string().into());
    }

    /// Sets parameters that change what a list holds, and so goes back to its first page.
    pub fn narrow(self, changes: &[(&str, &str)]) {
        self.set(&[changes, &[(PAGE, "")]].concat());
    }

    /// A signal for an input that [narrows](Self::narrow) a list. It and the parameter follow each other.
    pub fn bind(self, key: &'static str) -> RwSignal<String> {
        let stated = Memo::new(move |_| self.get(key).unwrap_or_default());
        let value = RwSignal::new(stated.get_untracked());
        Effect::new(move || value.set(stated.get()));
        Effect::new(move || {
            if *value.read() != stated.get_untracked() {
                self.narrow(&[(key, &value.get())]);
            }
        });
        value
    }

    /// What a list is searched for.
    pub fn search(self) -> Option<String> {
        self.get(SEARCH).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Counts from 1.
    pub fn page(self) -> u32 {
        self.get(PAGE).and_then(|page| page.parse().ok()).unwrap_or(1).max(1)
    }

    pub fn turn_to(self, page: u32) {
        self.set(&[(PAGE, &if page > 1 { page.to_string() } else { String::new() })]);
    }

    /// Written `name`, or `-name` if descending.
    pub fn order(self) -> Option<Order> {
        self.get(SORT).map(|text| Order::parse(&text))
    }

    pub fn sort(self, Order { key, descending }: &Order) {
        self.narrow(&[(SORT, &format!("{}{key}", if *descending { "-" } else { "" }))]);
    }
}

impl Order {
    pub fn parse(text: &str) -> Self {
        Self { key: text.trim_start_matches('-').to_owned(), descending: text.starts_with('-') }
    }
}
