//! Modal dialogs. The browser's `<dialog>` supplies the focus trap and the Escape key.

use icondata_lu::LuX;
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{IconButton, unique_id};

/// Open for as long as it is mounted: the owner unmounts it in `on_close`. Its content is a form, so Enter and a
/// [`SubmitButton`](super::SubmitButton) run `on_submit`.
#[component]
pub fn Dialog(
    #[prop(into)] title: String,
    #[prop(into, optional)] description: Option<String>,
    #[prop(into)] on_close: Callback<()>,
    #[prop(into, optional)] on_submit: Option<Callback<()>>,
    #[prop(optional)] wide: bool,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    let title_id = unique_id("dialog");
    Effect::new(move |_| dialog.get().map(|dialog| dialog.show_modal()));

    let opener = StoredValue::new_local(document().active_element().and_then(|e| e.dyn_into::<HtmlElement>().ok()));
    on_cleanup(move || {
        if let Some(opener) = opener.try_get_value().flatten() {
            request_animation_frame(move || drop(opener.focus()));
        }
    });

    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        if let Some(on_submit) = on_submit {
            on_submit.run(());
        }
    };
    // `close` comes a moment after Escape, too late for a dialog that is opened again at once. A file input's own
    // `cancel` bubbles up to here.
    let cancel = move |event: web_sys::Event| {
        if event.target() == event.current_target() {
            on_close.run(());
        }
    };
    view! {
        <dialog
            node_ref=dialog
            class="dialog"
            class:wide=wide
            aria-labelledby=title_id.clone()
            on:cancel=cancel
            on:close=move |_| { on_close.try_run(()); }
            on:keydown=|event| event.stop_propagation()
        >
            <header>
                <h2 id=title_id.clone()>{title}</h2>
                {description.map(|text| view! { <p>{text}</p> })}
            </header>
            <form on:submit=submit>{children()}</form>
            // Last, so that the first field takes the focus.
            <div class="dialog-close"><IconButton icon=LuX label="Close" on_click=on_close /></div>
        </dialog>
    }
    .into_any()
}

/// The row of buttons that ends a dialog.
#[component]
pub fn DialogActions(#[prop(into, optional)] on_cancel: Option<Callback<()>>, children: Children) -> impl IntoView {
    let cancel = |on_cancel: Callback<()>| {
        view! { <button type="button" class="btn" on:click=move |_| on_cancel.run(())>"Cancel"</button> }
    };
    view! { <footer class="dialog-actions">{on_cancel.map(cancel)} {children()}</footer> }
}

/// Ends a dialog that has nothing left to submit.
#[component]
pub fn DialogDone(on_close: Callback<()>) -> impl IntoView {
    view! {
        <DialogActions>
            <button type="button" class="btn" on:click=move |_| on_close.run(())>"Done"</button>
        </DialogActions>
    }
}
