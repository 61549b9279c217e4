//! A radio button that has room to explain itself.

use leptos::prelude::*;

use super::{Icon, unique_id};

/// Checking it sets `chosen` to `value`. The children say what that means.
#[component]
pub fn Choice<T: Clone + PartialEq + Send + Sync + 'static>(
    group: &'static str,
    #[prop(optional)] icon: Option<icondata_core::Icon>,
    #[prop(into)] title: String,
    chosen: RwSignal<T>,
    value: T,
    children: Children,
) -> impl IntoView {
    let (value, details) = (StoredValue::new(value), unique_id("choice"));
    view! {
        <label class="choice">
            {icon.map(|icon| view! { <Icon icon /> })}
            <span><strong>{title.clone()}</strong><span id=details.clone() class="muted">{children()}</span></span>
            <input
                type="radio"
                name=group
                aria-label=title.clone()
                aria-describedby=details.clone()
                prop:checked=move || *chosen.read() == *value.read_value()
                on:change=move |_| chosen.set(value.get_value())
            />
        </label>
    }
    .into_any()
}
