//! A row of tabs. The owner draws the panel of the selected one.

use leptos::html;
use leptos::prelude::*;
use web_sys::KeyboardEvent;

/// `tabs` are pairs of a value and its label. The arrow keys move between them.
#[component]
pub fn Tabs<T>(
    label: &'static str,
    tabs: Vec<(T, Signal<String>)>,
    selected: RwSignal<T>,
    /// Draws something after a tab's label.
    #[prop(optional)]
    mark: Option<Callback<T, AnyView>>,
) -> impl IntoView
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let stops: Vec<_> = tabs.iter().map(|(value, _)| (value.clone(), NodeRef::<html::Button>::new())).collect();
    let buttons = tabs.into_iter().zip(&stops).map(|((value, text), &(_, button))| {
        let (own, mark) = (value.clone(), mark.map(|mark| mark.run(value.clone())));
        let active = Memo::new(move |_| *selected.read() == own);
        view! {
            <button
                node_ref=button
                type="button"
                role="tab"
                aria-selected=move || active.get().to_string()
                tabindex=move || if active.get() { 0 } else { -1 }
                on:click=move |_| selected.set(value.clone())
            >
                {text}
                {mark}
            </button>
        }
    });
    let buttons = buttons.collect_view();
    let on_key = move |event: KeyboardEvent| {
        let Some(current) = stops.iter().position(|(value, _)| *selected.read() == *value) else { return };
        let next = match event.key().as_str() {
            "ArrowRight" => current + 1,
            "ArrowLeft" => current + stops.len() - 1,
            _ => return,
        };
        let (value, button) = &stops[next % stops.len()];
        selected.set(value.clone());
        drop(button.get().map(|button| button.focus()));
    };
    view! { <div class="tabs" role="tablist" aria-label=label on:keydown=on_key>{buttons}</div> }
}
