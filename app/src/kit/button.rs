//! Buttons that need more than a class.

use icondata_lu::{LuCopy, LuLoaderCircle};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;

use super::Icon;

/// A button with an icon before its label.
#[component]
pub fn Button(
    icon: icondata_core::Icon,
    label: &'static str,
    #[prop(into)] on_click: Callback<()>,
    #[prop(optional)] primary: bool,
) -> impl IntoView {
    view! {
        <button type="button" class="btn" class:primary=primary on:click=move |_| on_click.run(())>
            <Icon icon />
            {label}
        </button>
    }
}

/// A button that shows only an icon; `label` is its tooltip and its accessible name.
#[component]
pub fn IconButton(
    icon: icondata_core::Icon,
    #[prop(into)] label: String,
    #[prop(into)] on_click: Callback<()>,
    #[prop(into, optional)] disabled: Signal<bool>,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class="btn ghost icon-only"
            title=label.clone()
            aria-label=label
            disabled=disabled
            on:click=move |_| on_click.run(())
        >
            <Icon icon />
        </button>
    }
}

/// Submits its form, and spins while the request is `busy`.
#[component]
pub fn SubmitButton(
    #[prop(into)] busy: Signal<bool>,
    #[prop(into, optional)] disabled: Signal<bool>,
    #[prop(optional)] danger: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <button type="submit" class="btn primary" class:danger=danger disabled=move || busy.get() || disabled.get()>
            {move || busy.get().then(|| view! { <span class="spin"><Icon icon=LuLoaderCircle /></span> })}
            {children()}
        </button>
    }
}

/// Text to paste elsewhere, such as a command or a token.
#[component]
pub fn CopyBlock(label: &'static str, text: String) -> impl IntoView {
    // Not a toast, which would be under the dialog that holds this.
    let outcome = RwSignal::new("");
    let copied = text.clone();
    let copy = move || {
        let text = copied.clone();
        spawn_local(async move {
            // Browsers offer the clipboard over HTTPS and on loopback only.
            let allowed = window().is_secure_context();
            let done = allowed && JsFuture::from(window().navigator().clipboard().write_text(&text)).await.is_ok();
            outcome.try_set(if done { "Copied" } else { "Select it and copy by hand" });
        });
    };
    view! {
        <div class="copy-block" role="group" aria-label=label>
            <code>{text}</code>
            <span role="status">{outcome}</span>
            <IconButton icon=LuCopy label="Copy" on_click=copy />
        </div>
    }
}
