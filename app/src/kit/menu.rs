//! A button that opens a list of actions. The browser's popover supplies dismissal and stacking.

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::{Icon, unique_id};

const GAP: f64 = 4.0;

#[component]
pub fn Menu(
    /// The accessible name of the button.
    #[prop(into)]
    label: String,
    #[prop(default = "btn ghost icon-only")] class: &'static str,
    /// What the button shows.
    #[prop(into)]
    trigger: ViewFn,
    children: Children,
) -> impl IntoView {
    let id = unique_id("menu");
    let (button, list) = (NodeRef::<html::Button>::new(), NodeRef::<html::Div>::new());
    let placement = RwSignal::new(String::new());
    let place = move |_| placement.set(button.get().map(|button| placement_beside(&button)).unwrap_or_default());
    let close = move |_| drop(list.get().map(|list| list.hide_popover()));
    let on_key = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowDown" => 1,
            "ArrowUp" => -1,
            _ => return,
        };
        event.prevent_default();
        list.get().and_then(|list| move_focus(&list, step));
    };
    view! {
        <div class="menu" on:keydown=on_key>
            <button
                node_ref=button
                type="button"
                class=class
                aria-label=label
                aria-haspopup="menu"
                popovertarget=id.clone()
                on:click=place
            >
                {trigger.run()}
            </button>
            <div node_ref=list id=id.clone() class="menu-list" role="menu" popover="" style=placement on:click=close>
                {children()}
            </div>
        </div>
    }
    .into_any()
}

/// With `checked`, the item is one of several choices.
#[component]
pub fn MenuItem(
    icon: icondata_core::Icon,
    #[prop(into)] on_click: Callback<()>,
    #[prop(into, optional)] checked: Option<Signal<bool>>,
    #[prop(into, optional)] disabled: Signal<bool>,
    #[prop(optional)] danger: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class="menu-item"
            class:danger=danger
            role=if checked.is_some() { "menuitemradio" } else { "menuitem" }
            aria-checked=move || checked.map(|checked| checked.get().to_string())
            disabled=disabled
            on:click=move |_| on_click.run(())
        >
            <Icon icon />
            {children()}
        </button>
    }
}

/// Opens towards the middle of the window, where there is room.
fn placement_beside(button: &HtmlElement) -> String {
    let rect = button.get_bounding_client_rect();
    let Some(page) = document().document_element() else { return String::new() };
    let (width, height) = (f64::from(page.client_width()), f64::from(page.client_height()));
    let (side, x) = if rect.left() < width / 2.0 { ("left", rect.left()) } else { ("right", width - rect.right()) };
    let (edge, y) = if rect.top() < height * 0.7 { ("top", rect.bottom()) } else { ("bottom", height - rect.top()) };
    format!("{side}: {x}px; {edge}: {}px", y + GAP)
}

fn move_focus(list: &HtmlElement, step: i64) -> Option<()> {
    let items = list.query_selector_all(".menu-item:enabled").ok()?;
    let focused = document().active_element()?;
    let current = (0..items.length()).find(|&index| focused.is_same_node(items.get(index).as_ref()));
    let next =
        current.map_or(step.min(0), |index| i64::from(index) + step).checked_rem_euclid(items.length().into())?;
    items.get(u32::try_from(next).ok()?)?.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
