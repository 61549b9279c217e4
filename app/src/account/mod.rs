//! Setting the hub up, signing in, passwords, sessions and API tokens.

mod password;
mod sessions;
mod setup;
mod sign_in;
mod sso;
mod tokens;

use leptos::prelude::*;
pub use password::{ChangePasswordDialog, PasswordPage};
pub use sessions::SessionsPage;
pub use setup::SetupPage;
pub use sign_in::{SessionEndedDialog, SignInPage, sign_in_path};
pub use sso::SsoReturnPage;
pub use tokens::TokensPage;

use crate::kit::set_title;

/// The frame of the pages that come before signing in.
#[component]
fn Doorway(
    title: &'static str,
    text: &'static str,
    on_submit: impl Fn() + 'static,
    children: Children,
) -> impl IntoView {
    set_title(title);
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        on_submit();
    };
    view! {
        <main class="centred doorway">
            <img src="/logo.svg" alt="" width="44" height="44" />
            <h1>{title}</h1>
            <p class="muted">{text}</p>
            <form class="card stack" on:submit=submit>{children()}</form>
        </main>
    }
}
